#include "model/simulator.h"

#include <utility>

#include "model/chip.h"
#include "model/sm/observer.h"

namespace warpglass {
namespace {

// The SM clock follows the tensor cores' load once in this many spans.
constexpr Cycle kSpansPerClockStep = 16;
constexpr Cycle kClockRecoveryCycles = 2500;
constexpr Cycle kMostCycles = 1U << 31;

// Steps a chip to its end, keeping its clock, its time and its samples.
class Run {
 public:
  Run(Machine& machine, const Chip& chip, const SimulationOptions& options)
      : machine_(machine), chip_(chip), options_(options) {}

  void to_end(Engine& engine, uint64_t instructions) {
    const Cycle step = machine_.span() * (options_.sample_interval_ns > 0 || options_.watch ? 1 : kSpansPerClockStep);
    const Cycle clock_step = machine_.span() * kSpansPerClockStep;
    sample_interval_ns = options_.sample_interval_ns;
    machine_.set_sm_clock(machine_.gpu.chip.sm_clock);
    clock_changes_.push_back({0, 0, machine_.sm_mhz()});
    for (Cycle now = step; engine.run_until(now); now += step) {
      if (now > kMostCycles) throw KernelError("the kernel is still running after {} cycles", kMostCycles);
      if (options_.sample_interval_ns > 0 && nanoseconds_at(now) >= sample_interval_ns * (samples.size() + 1))
        sample(now);
      if (options_.watch && now / options_.watch_cycles != (now - step) / options_.watch_cycles &&
          !options_.watch(now, chip_.counters_by_unit(now))) {
        stopped_at = now;
        return;
      }
      if (now % clock_step != 0) continue;
      follow_tensor_load(now, clock_step);
      if (options_.progress && now % (8 * clock_step) == 0)
        options_.progress(1.0 * chip_.counters(now)[Counter::instructions] / instructions);
    }
  }

  double nanoseconds_at(Cycle cycle) const {
    const auto change = std::find_if(clock_changes_.rbegin(), clock_changes_.rend(),
                                     [&](const ClockChange& at) { return at.cycle <= cycle; });
    return change->nanoseconds + (cycle - change->cycle) * 1000.0 / change->mhz;
  }

  void sample(Cycle now) {
    const Counters total = chip_.counters(now);
    samples.push_back({now - std::min(now, sampled_to_), total - sampled_});
    sampled_to_ = now;
    sampled_ = total;
    if (samples.size() != options_.most_samples) return;
    for (size_t i = 0; i < samples.size(); i += 2)
      samples[i / 2] = {samples[i].cycles + samples[i + 1].cycles, samples[i].counters += samples[i + 1].counters};
    samples.resize(samples.size() / 2);
    sample_interval_ns *= 2;
  }

  std::vector<CounterSample> samples;
  Cycle stopped_at = 0;  // by the watcher
  double sample_interval_ns = 0;

 private:
  struct ClockChange {
    Cycle cycle;
    double nanoseconds;
    double mhz;
  };

  void follow_tensor_load(Cycle now, Cycle elapsed) {
    const uint64_t tensor_cycles = chip_.tensor_cycles();
    if (tensor_cycles == 0) return;
    if (tensor_cycles != tensor_cycles_) tensor_used_at_ = now;
    const double load = std::min(
        1.0, 1.0 * (tensor_cycles - std::exchange(tensor_cycles_, tensor_cycles)) / elapsed / kSubCores / machine_.sms);
    const ChipConfig& config = machine_.gpu.chip;
    const double drop = now - tensor_used_at_ > kClockRecoveryCycles
                            ? 0
                            : config.tensor_clock_drop + config.tensor_load_clock_drop * load;
    machine_.set_sm_clock(config.sm_clock * (1 - drop));
    clock_changes_.push_back({now, nanoseconds_at(now), machine_.sm_mhz()});
  }

  Machine& machine_;
  const Chip& chip_;
  const SimulationOptions& options_;
  std::vector<ClockChange> clock_changes_;
  uint64_t tensor_cycles_ = 0;
  Cycle tensor_used_at_ = 0;
  Cycle sampled_to_ = 0;
  Counters sampled_;
};

// Every launch ends at the stop, and the last is credited with the instructions of all the warps still running.
std::vector<KernelTiming> timings_at_stop(const Chip& chip, std::span<const LaunchPlan> launches, const Run& run) {
  const Counters counters = chip.counters(run.stopped_at);
  std::pair<uint64_t, uint64_t> rest = {counters[Counter::instructions], counters[Counter::thread_instructions]};
  std::vector<KernelTiming> timings;
  for (size_t i = 0; i < launches.size(); ++i) {
    const auto [warp, thread] = i + 1 < launches.size() ? chip.warp_and_thread_instructions(i) : rest;
    rest = {rest.first - warp, rest.second - thread};
    timings.push_back({0, run.stopped_at, run.nanoseconds_at(run.stopped_at), warp, thread, launches[i].occupancy});
  }
  timings.back().counters = counters;
  return timings;
}

}  // namespace

struct Simulator::State {
  State(const GpuConfig& gpu, int thread_count) : machine(gpu), threads(std::min(thread_count, Engine::kMostThreads)) {
    const auto slice_bytes = static_cast<uint64_t>(gpu.l2.size * (1 << 20) / machine.slices);
    for (int slice = 0; slice < machine.slices; ++slice)
      warm.l2.emplace_back(slice_bytes, gpu.l2.ways, machine.l2_replacement);
    warm.translations.resize(machine.gpcs);
  }

  SectoredCache::Line& line_at_home(Address line) {
    SectoredCache& cache = warm.l2[machine.slice_for(line, machine.home_partition(line))];
    return cache.access(cache.set_for(machine.index_in_slice(line)), line).line;
  }

  Machine machine;
  ThreadPool threads;
  WarmState warm;
};

Simulator::Simulator(const GpuConfig& gpu, int threads) : state_(std::make_unique<State>(gpu, threads)) {}
Simulator::~Simulator() = default;

KernelTiming Simulator::run(const TraceFile& trace, const SimulationOptions& options) {
  const TraceFile* const only = &trace;
  return std::move(run_together({&only, 1}, options).front());
}

std::vector<KernelTiming> Simulator::run_together(std::span<const TraceFile* const> traces,
                                                  const SimulationOptions& options) {
  Machine& machine = state_->machine;
  const Cycle span = options.span != 0 ? options.span : machine.span();
  if (machine.span() % span != 0)
    throw InputError("the span must divide {}, the shortest link's latency", machine.span());
  if (traces.empty()) return {};

  FetchLines lines;
  std::vector<LaunchPlan> launches;
  uint64_t instructions = 1;
  for (const TraceFile* trace : traces) {
    const TraceInfo& info = trace->info();
    launches.push_back(
        {*trace, compute_occupancy(machine.gpu, info.header.shape), TimedProgram(info.program, machine.gpu, lines)});
    instructions += info.warp_instructions;
  }
  const Chip chip(machine, launches, lines, state_->warm);
  std::deque<Observer> observers;
  for (int sm = 0; options.observe && launches.size() == 1 && sm < machine.sms; ++sm)
    chip.set_observer(sm, observers.emplace_back(launches[0], sm, machine.sms, *options.observe));
  Engine engine(chip.units(), span, state_->threads);
  Run run(machine, chip, options);
  try {
    run.to_end(engine, instructions);
    if (run.stopped_at == 0 && !chip.scheduler().all_finished()) throw KernelError("{}", chip.describe_deadlock());
  } catch (...) {
    // Its lines may wait for fills that will never come.
    flush_l2();
    throw;
  }

  if (run.stopped_at != 0) {
    flush_l2();
    return timings_at_stop(chip, launches, run);
  }
  std::vector<KernelTiming> timings;
  Cycle last = chip.last_write_done();
  for (size_t i = 0; i < launches.size(); ++i) last = std::max(last, chip.scheduler().progress(i).end);
  for (size_t i = 0; i < launches.size(); ++i) {
    const BlockScheduler::Progress& progress = chip.scheduler().progress(i);
    const Cycle end = launches.size() == 1 ? last : progress.end;
    const auto [warp_instructions, thread_instructions] = chip.warp_and_thread_instructions(i);
    timings.push_back({progress.start, end - progress.start,
                       run.nanoseconds_at(end) - run.nanoseconds_at(progress.start), warp_instructions,
                       thread_instructions, launches[i].occupancy});
  }
  if (options.sample_interval_ns > 0) run.sample(last);
  if (options.watch) options.watch(last, chip.counters_by_unit(last));
  timings.back().counters = chip.counters(last);
  timings.back().busiest_sm_cycles = chip.busiest_sm_cycles(last);
  timings.back().samples = std::move(run.samples);
  timings.back().sample_interval_ns = run.sample_interval_ns;
  if (!observers.empty()) timings.back().observation = std::make_shared<Observation>(Observer::gather(observers));
  return timings;
}

void Simulator::preload_l2(AddressRange range) {
  const Machine& machine = state_->machine;
  const auto most_bytes = static_cast<uint64_t>(machine.gpu.l2.size * (1 << 20));
  const Address first = range.end() - std::min(range.bytes, most_bytes);
  for (Address line = first / kLineBytes; line * kLineBytes < range.end(); ++line)
    state_->line_at_home(line).present = kWholeLine;
}

void Simulator::leave_profiler_residue() {
  const GpuConfig& gpu = state_->machine.gpu;
  const auto lines =
      static_cast<Address>(std::min(*gpu.launch.profiler_residue, *gpu.l2.size) * (1 << 20) / kLineBytes);
  for (Address number = kFirstProfilerLine; number < kFirstProfilerLine + lines; ++number) {
    SectoredCache::Line& line = state_->line_at_home(number);
    line.present = line.dirty = kWholeLine;
  }
}

void Simulator::flush_l2() {
  for (SectoredCache& cache : state_->warm.l2) cache.clear();
  for (Translations& translations : state_->warm.translations) translations.clear();
}

}  // namespace warpglass
