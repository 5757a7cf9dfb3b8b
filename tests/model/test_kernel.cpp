#include "test_kernel.h"

#include "gpu/gpu_file.h"
#include "support/listing.h"
#include "trace/trace_writer.h"

namespace warpglass {

void write_trace(const TestKernel& kernel, const Path& path) {
  TraceInfo info = {{.kernel = "test",
                     .shape = kernel.shape,
                     .stream = kernel.stream,
                     .host_memory = kernel.host_memory,
                     .sms = kernel.sms},
                    parse_listing(listing_of(kernel.code + "\nEXIT"), "test")};
  info.program.has_control_bits = kernel.has_control_bits;
  info.awaited_words = kernel.awaited_words;
  TraceWriter writer(path);
  BlockRecorder recorder;
  for (uint64_t block = 0; block < kernel.shape.grid.count(); ++block) {
    recorder.start(block, kernel.shape.warps_per_block());
    for (uint32_t warp = 0; warp < kernel.shape.warps_per_block(); ++warp) {
      uint32_t turn = 0;
      for (uint32_t index = 0; index < info.program.instructions.size(); ++index) {
        if (kernel.skips && kernel.skips(block, warp, index)) continue;
        const Instruction& instruction = info.program.instructions[index];
        recorder.warp(warp).step(index, step_words_of(instruction), kAllLanes, kAllLanes);
        if (has_payload(instruction.op_class) && kernel.events)
          kernel.events({recorder.warp(warp), instruction, block, warp, turn++});
      }
    }
    recorder.finish();
    writer.append(recorder);
  }
  writer.commit(info);
}

std::unique_ptr<TraceFile> trace_of(const TestKernel& kernel) {
  const TemporaryFolder folder;
  write_trace(kernel, folder.path() / "trace");
  return std::make_unique<TraceFile>(folder.path() / "trace");
}

GpuConfig test_gpu(const Settings& settings) {
  Settings all = {"chip.sms=4",
                  "chip.gpcs=2",
                  "chip.gpc_sms=[]",
                  "chip.sm_clock=1000",
                  "chip.tensor_clock_drop=0",
                  "chip.tensor_load_clock_drop=0",
                  "fetch.perfect=true",
                  "crossbar.translation_latency=0",
                  "crossbar.sm_latency=40",
                  "crossbar.l2_latency=50",
                  "crossbar.sm_read_bandwidth=128",
                  "l1.hit_latency=30",
                  "l1.shared_latency=20",
                  "l2.size=1",
                  "l2.slices=4",
                  "l2.partitions=1",
                  "l2.clock=1000",
                  "l2.latency=60",
                  "l2.slice_bandwidth=64",
                  "l2.far_latency=80",
                  "l2.fills_in_flight=192",
                  "dram.channels=2",
                  "dram.queue=32",
                  "dram.bus_width=256",
                  "dram.clock=1000",
                  "dram.efficiency=1",
                  "dram.latency=200",
                  "dram.activate=15",
                  "dram.activate_overhead=0",
                  "dram.refresh=0",
                  "dram.refresh_interval=1e9"};
  all.insert(all.end(), settings.begin(), settings.end());
  return load_gpu("h100", all);
}

KernelTiming simulate(const TestKernel& kernel, const Settings& settings) {
  return Simulator(test_gpu(settings)).run(*trace_of(kernel));
}

std::string repeated(const std::string& lines, int times) {
  std::string code;
  for (int i = 0; i < times; ++i) code += lines + '\n';
  return code;
}

double period(TestKernel kernel, const Settings& settings) {
  constexpr int kCopies = 32;
  const std::string code = kernel.code;
  kernel.code = repeated(code, kCopies);
  const uint64_t shorter = simulate(kernel, settings).cycles;
  kernel.code = repeated(code, 2 * kCopies);
  return static_cast<double>(simulate(kernel, settings).cycles - shorter) / kCopies;
}

std::function<void(const Execution&)> accesses(Space space, Address base, int16_t stride, uint64_t step) {
  return [=](const Execution& at) { at.trace.add_strided_access(space, kAllLanes, base + at.turn * step, stride); };
}

}  // namespace warpglass
