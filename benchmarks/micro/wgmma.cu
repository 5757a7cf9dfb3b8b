// WGMMA latency and interval by shape, and how it shares the data array with other shared-memory traffic.
#include "probe.h"
#include "wgmma.cuh"

namespace {

constexpr int kBatches = 32;
enum Rival { kNone, kSharedLoads, kBulkCopies, kAsyncCopies, kArithmetic };

// Runs until the multiplying warps are done, and counts steps: 512 bytes of a warp, 16 KiB in bulk, or one FFMA.
DEVICE uint32_t compete(Rival rival, const char* global, uint32_t done) {
  const uint32_t barrier = done + 16, buffer = done + 1024;
  uint32_t steps = 0;
  float x[8] = {float(done), 1, 2, 3, 4, 5, 6, 7}, loaded[16];
  if (rival == kBulkCopies && threadIdx.x % 128) return 0;
  if (rival == kBulkCopies) init_barrier(barrier, 1);
  for (uint32_t round = 0; !load_shared(done); ++round) {
    if (rival == kSharedLoads) {
#pragma unroll
      for (int i = 0; i < 16; ++i, ++steps) {
        asm volatile("{.reg .b32 b, c, d; ld.volatile.shared.v4.u32 {%0,b,c,d}, [%1];}"
                     : "=f"(loaded[i])
                     : "r"(buffer + threadIdx.x % 32 * 16));
      }
#pragma unroll
      for (int i = 0; i < 16; ++i) x[0] += loaded[i];
    } else if (rival == kAsyncCopies) {
      // The look at `done` waits for the data array, so there are many copies to each.
#pragma unroll 1
      for (int i = 0; i < 4096; ++i, ++steps) {
        const uint32_t offset = (i % 64 * 128 + threadIdx.x % 128) * 16;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(buffer + offset), "l"(global + offset));
        asm volatile("cp.async.commit_group; cp.async.wait_group 32;");
      }
    } else if (rival == kArithmetic) {
#pragma unroll
      for (int i = 0; i < 256; ++i, ++steps)
        asm volatile("fma.rn.f32 %0, %0, %1, %0;" : "+f"(x[i % 8]) : "f"(x[(i + 1) % 8]));
    } else {
      arrive_expecting(barrier, 131072);
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 131072, [%2];" ::"r"(buffer),
          "l"(global), "r"(barrier)
          : "memory");
      wait(barrier, round % 2);
      steps += 8;
    }
  }
  return steps + (x[0] == 0.125f);
}

template <class Form, int batch, bool with_rival>
__global__ void __launch_bounds__(384) multiply(int batches, Rival rival, const char* global, uint32_t* out) {
  const uint32_t done = shared_base() + 32768;
  store_shared(done, 0);
  fill_tile(true);
  const uint32_t began = now();
  if (with_rival && __shfl_sync(~0u, threadIdx.x / 128, 0) == 2) {
    const uint32_t steps = compete(rival, global, done);
    if (threadIdx.x == 256) out[16] = steps, out[17] = now() - began;
    return;
  }
  Form::declare();
  const uint64_t tile = tile_descriptor();
  const uint4 fragment = reinterpret_cast<uint4*>(shared_words)[threadIdx.x];
  wgmma_begin();
  Form::template issue<0>(tile, fragment);
  wgmma_finish();
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    const uint32_t start = now();
#pragma unroll 1
    for (int i = 0; i < batches; ++i) {
      wgmma_begin();
#pragma unroll
      for (int k = 0; k < batch; ++k) Form::issue(tile, fragment);
      wgmma_finish();
    }
    // Beside a rival, one warpgroup may get a pass ahead of the other.
    out[threadIdx.x / 128] = with_rival ? (now() - began) / 2 : now() - start;
  }
  store_shared(done, 1);
  out[32] = first_sum();
}

// Only one warp of a group waits for room in the queue, so each gives its time from its last issue to the end.
__global__ void __launch_bounds__(128) overfill_queue(uint32_t* out) {
  fill_tile(true);
  Shared128::declare();
  wgmma_begin();
  Shared128::issue<0>(tile_descriptor(), {});
#pragma unroll
  for (int k = 0; k < 24; ++k) Shared128::issue(tile_descriptor(), {});
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  const uint32_t issued = now();
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  out[threadIdx.x / 32] = now() - issued;
  out[32] = first_sum();
}

template <class Form, int batch>
double batch_cycles(int warpgroups) {
  run(multiply<Form, batch, false>, {1, 128 * warpgroups, kWholeSm}, kBatches, kNone, arena(), results());
  return largest(read_results(warpgroups)) / kBatches;
}

template <class Form>
void report_form(const std::string& name) {
  const double one = batch_cycles<Form, 1>(1);
  report(name + ".turn_of_one", one);
  report(name + ".interval", (batch_cycles<Form, 16>(1) - one) / 15);
  report(name + ".interval_three_warpgroups", batch_cycles<Form, 16>(3) / 48);
}

template <class Form>
void report_rivals(const std::string& name) {
  const struct {
    Rival rival;
    const char* name;
    double size;
  } rivals[] = {{kSharedLoads, ".shared_loads", 4 * 512},
                {kBulkCopies, ".bulk_copies", 16384},
                {kAsyncCopies, ".async_copies", 4 * 512},
                {kArithmetic, ".ffma", 1}};
  for (const auto& each : rivals) {
    run(multiply<Form, 16, true>, {1, 384, kWholeSm}, 128, each.rival, arena(), results());
    const Samples words = read_results(18);
    report(name + each.name + ".interval", std::max(words[0], words[1]) / (128 * 32));
    report(name + each.name + ".rival_rate", words[16] * each.size / words[17]);
  }
}

const Probe probe("wgmma", [] {
  report_form<Shared8>("shared_n8");
  report_form<Shared32>("shared_n32");
  report_form<Shared64>("shared_n64");
  report_form<Shared128>("shared_n128");
  report_form<Shared256>("shared_n256");
  report_form<Registers8>("registers_n8");
  report_form<Registers32>("registers_n32");
  report_form<Registers64>("registers_n64");
  report_form<Registers128>("registers_n128");
  report_form<Registers256>("registers_n256");
  report_form<Fp8Shared128>("fp8_shared_n128");
  report_form<Tf32Shared128>("tf32_shared_n128");
  for (int pass = 0; pass < 2; ++pass) run(overfill_queue, {1, 128, kWholeSm}, results());
  report("shared_n128.last_issue_to_end_by_warp", read_results(4));
  report_rivals<Shared64>("shared_n64");
  report_rivals<Shared128>("shared_n128");
  report_rivals<Shared256>("shared_n256");
  report_rivals<Registers128>("registers_n128");
});

}  // namespace
