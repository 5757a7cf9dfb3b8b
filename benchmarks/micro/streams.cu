// What an edge between two launches costs, on streams and in a graph, and which launches share an SM.
#include "train.cuh"

namespace {

constexpr uint32_t kSpin = 6000;

__global__ void nothing() {}

template <int kWords>
struct Words {
  uint32_t word[kWords];
};

template <int kWords>
__global__ void with_parameters(const __grid_constant__ Words<kWords> parameters, uint32_t* out) {
  if (parameters.word[kWords - 1] != 0) *out = 1;
}

__global__ void increment(uint32_t* data) { ++data[blockIdx.x * blockDim.x + threadIdx.x]; }

// Straight-line code of 16 bytes an instruction, which reports how long its one pass took.
template <int kInstructions, int kCopy>
__global__ void long_code(float x, uint32_t* out) {
  const uint32_t start = now();
#pragma unroll
  for (int i = 0; i < kInstructions; ++i) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(x));
  if (threadIdx.x == 0 && blockIdx.x == 0) *out = x == kCopy + 1 ? 0 : now() - start;
}

void enqueue_nothing(size_t on, int blocks = 1) { enqueue(nothing, {.blocks = blocks, .stream = stream(on)}); }

template <int kInstructions>
void report_code() {
  const std::string name = label("code_kib", kInstructions / 64);
  const Shape wave = {sm_count(), 32};
  report_period(name + ".same", 20, [&] { enqueue(long_code<kInstructions, 0>, wave, 0.f, results()); });
  report(name + ".same.cycles", read_results(1)[0]);
  report_period(name + ".two", 10, [&] {
    enqueue(long_code<kInstructions, 0>, wave, 0.f, results());
    enqueue(long_code<kInstructions, 1>, wave, 0.f, results());
  });
  report(name + ".two.cycles", read_results(1)[0]);
  evict_l2();
  run(long_code<kInstructions, 0>, wave, 0.f, results());
  report(name + ".after_eviction.cycles", read_results(1)[0]);
}

const Probe chains("chains", [] {
  const Shape wave = {sm_count(), 256};
  uint32_t* const data = reinterpret_cast<uint32_t*>(arena());
  report_period("empty", 40, [] { enqueue_nothing(0); });
  report_period("empty_wave", 40, [&] { enqueue(nothing, wave); });
  report_period("empty_whole_sm", 40, [&] { enqueue(nothing, {sm_count(), 256, kWholeSm}); });
  report_period("empty_cluster", 40, [&] { enqueue(nothing, {sm_count(), 256, kWholeSm, 2}); });
  report_period("increment", 40, [&] { enqueue(increment, {}, data); });
  report_period("increment_wave", 40, [&] { enqueue(increment, wave, data); });
  report_period("increment_4_mib", 40, [&] { enqueue(increment, {4096, 256}, data); });
  report_period("parameters_64", 40, [&] { enqueue(with_parameters<16>, wave, Words<16>{}, data); });
  report_period("parameters_1024", 40, [&] { enqueue(with_parameters<256>, wave, Words<256>{}, data); });
  report_period("parameters_4000", 20, [&] { enqueue(with_parameters<1000>, wave, Words<1000>{}, data); });
  report_period("spin", 40, [] { enqueue_spin(0, {}, kSpin); });
  report_stamps("spin", 4, [] {
    for (int i = 0; i < 4; ++i) enqueue_spin(0, {}, kSpin, stamps() + i);
  });
  report_code<256>();
  report_code<1024>();
  report_code<3072>();
  const Work four = as_graph(times(4, [] { enqueue_nothing(0); }));
  report("graph_of_4.replay_ns",
         (typical_nanoseconds_of(times(30, four)) - typical_nanoseconds_of(times(10, four))) / 20);
  const Work mixed = [&] { four(), enqueue_nothing(0); };
  report("graph_of_4_and_launch.replay_ns",
         (typical_nanoseconds_of(times(30, mixed)) - typical_nanoseconds_of(times(10, mixed))) / 20);
});

const Probe branches("branches", [] {
  report_period("two_hops", 10, [] {
    wait_for(1, 0), enqueue_spin(1, {}, kSpin);
    wait_for(0, 1), enqueue_spin(0, {}, kSpin);
  });
  for (const size_t count : {2, 4, 8, 16}) {
    for (const int depth : {1, 5}) {
      const std::string name = label("width", count) + label("_depth", depth);
      for (const uint32_t cycles : {0u, kSpin}) {
        report_period(name + label("_spin", cycles), count * depth > 20 ? 1 : 3, [&] {
          enqueue_spin(0, {}, cycles);
          fork_and_join(count, [&](size_t on) { times(depth, [&] { enqueue_spin(on, {}, cycles); })(); });
        });
      }
    }
    report_stamps(label("width", count), 3 * count + 3, [&] {
      enqueue_spin(0, {}, kSpin, stamps());
      enqueue_spin(0, {}, 10 * kSpin, stamps() + 1);
      fork_and_join(count, [&](size_t on) {
        for (int i = 0; i < 3; ++i) enqueue_spin(on, {}, kSpin, stamps() + 2 + 3 * on + i);
      });
      enqueue_spin(0, {}, kSpin, stamps() + 2 + 3 * count);
    });
  }
  for (const size_t count : {2, 3, 4, 5, 6, 7, 8}) {
    report_period(label("fork_of", count), 3, [&] {
      enqueue_spin(0, {}, kSpin);
      fork_and_join(count, [&](size_t on) { enqueue_spin(on, {}, kSpin); });
    });
  }
  // The join waits last for the branch that it continues, or for the other.
  for (const size_t longer : {0, 1}) {
    report_stamps(label("longer_branch", longer), 4, [&] {
      enqueue_spin(0, {}, 10 * kSpin, stamps());
      fork_and_join(2, [&](size_t on) { enqueue_spin(on, {}, on == longer ? 4 * kSpin : kSpin, stamps() + 1 + on); });
      enqueue_spin(0, {}, kSpin, stamps() + 3);
    });
  }
});

const Probe dependent("dependent_launch", [] {
  const std::pair<const char*, Trigger> triggers[] = {
      {"no_trigger", Trigger::none}, {"early_trigger", Trigger::first}, {"late_trigger", Trigger::last}};
  for (const auto& [name, trigger] : triggers) {
    const Shape wave = {.blocks = sm_count(), .threads = 128, .is_dependent = true};
    const auto link = [&, trigger = trigger](uint32_t cycles, Stamp* stamp) {
      enqueue(stamped, wave, 0, cycles, trigger, stamp);
    };
    report_period(name + std::string(".empty"), 30, [&] { link(0, nullptr); });
    report_period(name + std::string(".spin"), 30, [&] { link(kSpin, nullptr); });
    report_stamps(name, 8, [&] {
      for (int i = 0; i < 8; ++i) link(i == 0 ? 10 * kSpin : kSpin, stamps() + i);
    });
  }
  const Shape whole = {.blocks = sm_count(), .threads = 128, .shared = kWholeSm, .is_dependent = true};
  report_period("no_room.spin", 30, [&] { enqueue(stamped, whole, 0, kSpin, Trigger::first, nullptr); });
});

// The second launch's start shows whether it found room beside the first.
void report_sharing(const std::string& name, Shape first, Shape second) {
  report_stamps(name, 3, [&] {
    enqueue_spin(0, {}, kSpin, stamps());
    fork_and_join(2, [&](size_t on) {
      if (on == 1) enqueue_spin(1, {}, kSpin);
      enqueue_spin(on, on == 0 ? first : second, 10 * kSpin, stamps() + 1 + on);
    });
  });
}

const Probe sharing("sm_sharing", [] {
  const int sms = sm_count();
  for (const size_t first : {0, 16, 100}) {
    for (const size_t second : {0, 16, 48, 100}) {
      report_sharing(label("shared_kib", first) + label("_then", second), {sms, 128, first * KiB},
                     {sms, 128, second * KiB});
    }
  }
  report_sharing("full_then_small", {2 * sms, 1024}, {1, 32});
  report_sharing("two_waves_then_small", {2 * sms, 128, kWholeSm}, {1, 32});
  report_sharing("two_waves_then_two_waves", {4 * sms, 1024}, {4 * sms, 1024});
});

}  // namespace
