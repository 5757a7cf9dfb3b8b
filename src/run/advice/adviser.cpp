#include "run/advice/adviser.h"

#include <cmath>

#include "base/json.h"
#include "base/wording.h"

namespace warpglass {
namespace {

constexpr double kLeastShare = 0.01;
// Each holds an open file, and most a copy of L2's tags of about 10 MB.
constexpr size_t kMostWarmSpecimens = 48, kMostColdSpecimens = 512;

// Launches are alike if they have the same code and shape, and about as much to do.
std::string key_of(const TraceInfo& trace) {
  size_t code = 0;
  for (const Instruction& instruction : trace.program.instructions)
    code = code * 31 + (instruction.encoding[0] ^ instruction.encoding[1]);
  return fmt::format("{} {} {} {} {}", trace.header.kernel, code, to_json(trace.header.shape).dump(), trace.header.sms,
                     std::lround(2 * std::log2(1.0 + static_cast<double>(trace.warp_instructions))));
}

}  // namespace

Adviser::Kernel* Adviser::first_to_go(size_t most_specimens) {
  if (with_specimens_.size() < most_specimens) return nullptr;
  return *std::ranges::min_element(with_specimens_, {}, &Kernel::timed_ns);
}

// A kernel's first launch often finds the caches colder than the rest do, so the second takes its place.
Adviser::Ticket Adviser::started(const TraceInfo& trace, const WarmState* caches) {
  const std::string key = key_of(trace);
  const std::lock_guard lock(mutex_);
  std::shared_ptr<KernelAdvice>& advice = advice_by_key_[key];
  if (!advice) advice = std::make_shared<KernelAdvice>();
  Kernel& kernel = kernels_[advice.get()];
  const Kernel* const rival = first_to_go(kMostWarmSpecimens);
  const bool has_grown = !kernel.specimen && (rival == nullptr || kernel.timed_ns > 2 * rival->timed_ns);
  if (++kernel.starts > 2 && caches != nullptr && !has_grown) return {advice};
  auto specimen = std::make_unique<advice::Specimen>();
  if (caches != nullptr) specimen->caches = std::make_unique<WarmState>(*caches);
  return {advice, std::move(specimen)};
}

void Adviser::ended(Ticket ticket, size_t position, double nanoseconds) {
  const std::lock_guard lock(mutex_);
  Kernel& kernel = kernels_.at(ticket.advice.get());
  kernel.timed_ns += nanoseconds;
  if (!ticket.specimen) return;
  const bool is_warm = ticket.specimen->caches != nullptr;
  if (kernel.specimen && !is_warm && kernel.position < position) return;
  if (!kernel.specimen) {
    if (Kernel* const rival = first_to_go(is_warm ? kMostWarmSpecimens : kMostColdSpecimens)) {
      if (rival->timed_ns >= kernel.timed_ns) return;
      rival->specimen.reset();
      std::erase(with_specimens_, rival);
    }
    with_specimens_.push_back(&kernel);
  }
  kernel.position = position;
  kernel.specimen = std::move(ticket.specimen);
}

void Adviser::advise(RunResult& run, const RunOptions& options) {
  if (!options.advises) return;
  std::map<const KernelAdvice*, double> time_ns;
  double all_ns = 0;
  for (const KernelResult& launch : run.kernels) {
    if (!launch.timing || !launch.advice) continue;
    time_ns[launch.advice.get()] += launch.timing->nanoseconds;
    all_ns += launch.timing->nanoseconds;
  }
  struct Skipped {
    size_t kernels = 0;
    double nanoseconds = 0;
  } small, lost;
  std::vector<advice::Examination> examinations;
  for (const auto& [key, advice] : advice_by_key_) {
    const auto found = time_ns.find(advice.get());
    if (found == time_ns.end() || advice->is_examined) continue;
    const advice::Specimen* const specimen = kernels_.at(advice.get()).specimen.get();
    const bool matters = found->second >= kLeastShare * all_ns;
    if (matters && specimen != nullptr) {
      examinations.push_back({specimen, advice.get()});
    } else {
      ++(matters ? lost : small).kernels;
      (matters ? lost : small).nanoseconds += found->second;
    }
  }
  const size_t failed = advice::examine(examinations, run.gpu, options);

  auto whole = std::make_shared<RunAdvice>();
  if (std::optional<Advice> gaps = gaps_.advice(run)) whole->list.push_back(std::move(*gaps));
  const auto note = [&](const Skipped& skipped, const std::string& reason) {
    if (skipped.kernels == 0) return;
    whole->notes.push_back(fmt::format("Not examined: {} with {:.1f}% of the kernels' time, {}.",
                                       counted(skipped.kernels, "distinct kernel", "distinct kernels"),
                                       100 * skipped.nanoseconds / all_ns, reason));
  };
  note(small, fmt::format("each under {:.0f}%", 100 * kLeastShare));
  note(lost, "since too many others were being kept; --kernels chooses fewer");
  if (failed != 0) {
    whole->notes.push_back(fmt::format("{} could not be timed, since the changed launch deadlocks or does not fit.",
                                       counted(failed, "remedy", "remedies")));
  }
  run.advice = std::move(whole);
}

}  // namespace warpglass
