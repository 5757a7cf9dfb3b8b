// Global atomics. A reading is the cycles between two warp instructions, over all SMs that take part.
#include "traffic.cuh"

namespace {

template <Op op>
void report_intervals(const std::string& kind) {
  for (const bool chip : {false, true}) {
    const Sms sms = chip ? all_sms() : first(all_sms(), 1);
    const auto interval = [&](const char* name, Pattern pattern) {
      pattern.steps = chip ? 16 : 64;
      report(kind + (chip ? ".chip." : ".sm.") + name, 1 / warm_rate<op>(sms, pattern));
    };
    interval("one_word", {0, 0, 128, 256});
    interval("one_line", {4, 0, 128, 256});
    interval("one_kib", {4, 128, KiB, 256});
    interval("whole_lines", {4, 128, 4 * MiB, 256, 64 * KiB + 128});
    interval("word_of_each_sector", {32, 1024, 4 * MiB, 256, 64 * KiB + 128});
    interval("word_of_each_line", {128, 4096, 4 * MiB, 256, 64 * KiB + 128});
    interval("all_lanes_one_word_of_each_line", {0, 128, 4 * MiB, 256, 64 * KiB + 128});
  }
}

const Probe probe("atomics", [] {
  report_intervals<Op::kReduce>("reduce");
  report_intervals<Op::kReduceFloat>("reduce_float");
  report_intervals<Op::kAtomic>("returning");
});

}  // namespace
