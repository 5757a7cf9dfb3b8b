#include "accelsim/native/export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "accelsim/files/kernel_writer.h"
#include "accelsim/native/record_exporter.h"
#include "accelsim/native/unsupported_opcodes.h"
#include "trace/trace_reader.h"

namespace warpglass::accelsim {
namespace {

BlockPlace place_in_launch(const LaunchShape& shape, uint64_t block_index) {
  const Dim3 block = shape.grid.position_of(block_index);
  const Dim3 size = shape.cluster_size();
  const Dim3 inner = {block.x % size.x, block.y % size.y, block.z % size.z};
  return {block,
          {block.x / size.x, block.y / size.y, block.z / size.z},
          inner,
          static_cast<uint32_t>(size.index_of(inner))};
}

void note_unsupported_opcodes(const Program& program, const std::vector<bool>& exported,
                              std::vector<std::string>& notes) {
  std::set<std::string> opcodes;
  for (size_t index = 0; index < exported.size(); ++index) {
    const Instruction& instruction = program.instructions[index];
    if (exported[index] && stops_accel_sim(instruction)) opcodes.insert(instruction.opcode);
  }
  if (!opcodes.empty())
    notes.push_back(fmt::format("Accel-Sim 2.0 lacks {}, and will stop in this kernel", fmt::join(opcodes, ", ")));
}

}  // namespace

ListedKernel export_kernel(const Path& native_trace, uint64_t kernel_id, const Path& kernel_file) {
  std::vector<std::string> notes;
  return export_kernel(native_trace, kernel_id, kernel_file, notes);
}

ListedKernel export_kernel(const Path& native_trace, uint64_t kernel_id, const Path& kernel_file,
                           std::vector<std::string>& notes) {
  const TraceFile trace(native_trace);
  const LaunchHeader& launch = trace.info().header;
  const KernelHeader header = make_kernel_header(launch, kernel_id);
  const std::unique_ptr<KernelWriter> writer = create_kernel(kernel_file, header);
  RecordExporter exporter(trace.info().program, header);
  std::vector<bool> exported(trace.info().program.instructions.size());
  BlockReader block;
  for (uint64_t index = 0; index < launch.shape.grid.count(); ++index) {
    const BlockPlace place = place_in_launch(launch.shape, index);
    block.open(trace, index);
    writer->begin_block(place);
    for (uint32_t warp = 0; warp < launch.shape.warps_per_block(); ++warp) {
      for (WarpReader reader(block, warp); reader.advance();) {
        const WarpReader::Step step = reader.take();
        exported[reader.index()] = true;
        writer->add(exporter.record(reader.index(), place.rank, step.executing, step.payload));
      }
      writer->end_warp();
    }
    writer->end_block();
  }
  writer->commit();
  if (launch.arch.starts_with("sm_90")) note_unsupported_opcodes(trace.info().program, exported, notes);
  return {kernel_file, launch.host_copies};
}

}  // namespace warpglass::accelsim
