#include "emu/machine/grid.h"

#include <algorithm>

#include "base/text.h"
#include "emu/fault.h"

namespace warpglass::emu {
namespace {

// Clusters that cannot meet need not all be resident; this many keep any host's threads busy.
constexpr uint32_t kMostIndependentPlaces = 256;
constexpr uint64_t kStartInterval = 2;
// On the virtual clock: about five milliseconds of nothing but spinning.
constexpr uint64_t kSpinTimeBeforeDeadlock = 10'000'000;
constexpr uint64_t kSpinTimeBeforeRelease = 100'000;
constexpr uint32_t kMostVainReleases = 1000;
constexpr uint32_t kRepeatingRoundsBeforeFailure = 2;
// When no cluster has finished in so many instructions, the first gets as many slices as all others together. If all
// loop for ever, it then reaches the limit for a warp long before they would.
constexpr uint64_t kInstructionsBeforeLead = 1 << 28;
constexpr uint64_t kInstructionsWorthReporting = 1 << 10;
constexpr size_t kMostDescribedClusters = 8;

}  // namespace

Grid::Grid(const Launch& launch, const EmulationOptions& options, ThreadPool& pool, TraceWriter* writer)
    : launch_(launch),
      options_(options),
      pool_(pool),
      writer_(writer),
      places_(std::min<uint64_t>({launch.clusters(), launch.occupancy.resident_clusters,
                                  launch.plan.blocks_may_meet ? UINT32_MAX : kMostIndependentPlaces})),
      workshops_(pool.threads()) {}

uint64_t Grid::run() {
  for (Place& place : places_) {
    place.outboxes.resize(launch_.shape.blocks_per_cluster());
    place.time = admitted_ * kStartInterval;
    admit(place);
  }
  std::vector<Place*> running;
  while (finished_ < launch_.clusters()) {
    running.swap(runnable_);
    runnable_.clear();
    std::sort(running.begin(), running.end());
    if (launch_.schedule == Schedule::shaken) std::reverse(running.begin(), running.end());
    const uint32_t first_slice = launch_.memory.begin_round(running.size());
    const size_t lead = executed_ - executed_at_last_finish_ > kInstructionsBeforeLead ? running.size() : 1;
    pool_.for_each(running.size(), [&](size_t at, int thread) {
      run_slices(*running[at], workshops_[thread], first_slice + at, at == 0 ? lead : 1);
      // A round can be most of a launch, and whoever watches may want to stop it.
      if (pool_.threads() == 1 && running[at]->executed > kInstructionsWorthReporting) report_progress();
    });
    for (Place* const place : running) collect(*place);
    check_progress(running);
    serve_requests();
    review_postponed_polls();
    report_progress();
  }
  return recorded_;
}

void Grid::admit(Place& place) {
  if (admitted_ == launch_.clusters()) return;
  place.cluster_index = launch_.chosen_clusters.empty() ? admitted_ : launch_.chosen_clusters[admitted_];
  ++admitted_;
  wake(place);
}

void Grid::wake(Place& place) {
  if (!std::exchange(place.runnable, true)) runnable_.push_back(&place);
}

void Grid::run_slices(Place& place, Workshop& workshop, uint32_t slice, size_t count) {
  if (place.cluster == nullptr) {
    if (workshop.idle.empty()) workshop.idle.push_back(workshop.made.emplace_back(new Cluster(launch_)).get());
    place.cluster = workshop.idle.back();
    workshop.idle.pop_back();
    place.cluster->start(place.cluster_index, place.cluster_index % launch_.occupancy.resident_clusters, place.time);
    place.seen_progress = 0;
  }
  Cluster& cluster = *place.cluster;
  cluster.global.set_slice(slice);
  const uint64_t executed_before = cluster.executed();
  place.outcome = cluster.run_slice();
  while (--count != 0 && place.outcome == Cluster::Outcome::slice_over) place.outcome = cluster.run_slice();
  place.executed = cluster.executed() - executed_before;
  place.progressed = std::exchange(place.seen_progress, cluster.progress()) != cluster.progress();
  place.time = cluster.latest_clock();
  const bool finished = place.outcome == Cluster::Outcome::finished;
  for (Block& block : cluster.blocks) {
    if (writer_ == nullptr) break;
    if (finished) block.recorder.finish();
    block.recorder.pass_to(place.outboxes[block.rank]);
  }
  if (!finished) return;
  place.recorded = 0;
  for (const Warp& warp : cluster.warps) {
    place.recorded += warp.recorder->instructions();
    place.uncounted_words.insert(place.uncounted_words.end(), warp.uncounted_words.begin(), warp.uncounted_words.end());
  }
  workshop.idle.push_back(std::exchange(place.cluster, nullptr));
}

void Grid::collect(Place& place) {
  place.runnable = false;
  executed_ += place.executed;
  for (BlockRecorder& outbox : place.outboxes) {
    if (writer_ != nullptr) writer_->append(outbox);
  }
  const uint64_t order = launch_.schedule == Schedule::shaken ? ~place.cluster_index : place.cluster_index;
  const auto order_of = [&](uint64_t warp) { return order << 16 | warp; };
  if (place.outcome == Cluster::Outcome::finished) {
    ++finished_;
    executed_at_last_finish_ = executed_;
    recorded_ += place.recorded;
    launch_.ledger.settle(place.uncounted_words, StoreLedger::kSeveralWriters);
    if (!launch_.plan.blocks_may_meet) return admit(place);
    if (admitted_ < launch_.clusters()) requests_.push({place.time, order_of(0), &place, nullptr});
    return;
  }
  for (Warp* const warp : place.cluster->newly_parked)
    requests_.push({warp->clock, order_of(warp - place.cluster->warps.data()), &place, warp});
  place.cluster->newly_parked.clear();
  if (place.outcome != Cluster::Outcome::waiting) wake(place);
}

// Nothing that a served access leads to can come sooner than a round trip later.
void Grid::serve_requests() {
  if (requests_.empty()) return;
  uint64_t earliest = requests_.top().time;
  for (const Place* const place : runnable_) earliest = std::min(earliest, place->cluster->earliest_running_clock());
  now_ = std::max(now_, earliest);
  while (!requests_.empty() && requests_.top().time < earliest + kGlobalRoundTrip) {
    const Request request = requests_.top();
    requests_.pop();
    if (request.warp == nullptr) {
      admit(*request.place);
    } else if (request.place->cluster->would_poll_in_vain(*request.warp)) {
      postponed_.push_back(request);
    } else {
      serve(request);
    }
  }
}

void Grid::serve(const Request& request) {
  request.place->cluster->global.set_slice(launch_.memory.begin_round(1));
  request.place->cluster->serve(*request.warp);
  wake(*request.place);
}

// A postponed poll goes on once its words have changed, or if nothing else moves: its loop may have another way out.
void Grid::review_postponed_polls() {
  const bool stored = std::exchange(reviewed_stores_, launch_.ledger.all_stores()) != launch_.ledger.all_stores();
  const bool stalled = (requests_.empty() && runnable_.empty()) || now_ > time_of_progress_ + kSpinTimeBeforeRelease;
  if (stored) vain_releases_ = 0;
  if (postponed_.empty() || !(stored || stalled)) return;
  if (!stored && ++vain_releases_ > kMostVainReleases) report_deadlock();
  const size_t released = std::erase_if(postponed_, [&](const Request& request) {
    if (stored && request.place->cluster->would_poll_in_vain(*request.warp)) return false;
    request.warp->clock = std::max(request.warp->clock, now_);
    serve(request);
    return true;
  });
  if (released == 0 && stalled) review_postponed_polls();
}

void Grid::check_progress(const std::vector<Place*>& ran) {
  if (executed_ > options_.instruction_budget) {
    throw KernelError("still running after its budget of {} warp instructions{}",
                      with_commas(options_.instruction_budget), describe_waits());
  }
  bool repeats = false;
  ++repeating_rounds_;
  for (const Place* const place : ran) {
    repeats |= place->outcome == Cluster::Outcome::repeating;
    if (!place->progressed || place->outcome == Cluster::Outcome::repeating) continue;
    // A cluster may have run far ahead of those that wait for it.
    time_of_progress_ = std::max({time_of_progress_, now_, place->time});
    repeating_rounds_ = 0;
  }
  if (repeats && repeating_rounds_ > kRepeatingRoundsBeforeFailure) {
    throw KernelFault(Fault::hang, "endless loop: the same state comes round again and again{}", describe_waits());
  }
  if (now_ > time_of_progress_ + kSpinTimeBeforeDeadlock) report_deadlock();
}

void Grid::report_deadlock() const {
  const uint64_t unborn = launch_.clusters() - admitted_;
  throw KernelFault(Fault::hang, "deadlock: warps poll memory that nothing will change{}{}",
                    unborn == 0
                        ? ""
                        : fmt::format(", while {} more blocks wait for room on the simulated GPU, which holds {}",
                                      unborn * launch_.shape.blocks_per_cluster(),
                                      places_.size() * launch_.shape.blocks_per_cluster()),
                    describe_waits());
}

std::string Grid::describe_waits() const {
  std::string lines;
  size_t clusters = 0;
  for (const Place& place : places_) {
    if (place.cluster != nullptr && clusters++ < kMostDescribedClusters) lines += place.cluster->describe_waits();
  }
  if (clusters > kMostDescribedClusters) {
    lines += fmt::format("\n  and the warps of {} more blocks",
                         (clusters - kMostDescribedClusters) * launch_.shape.blocks_per_cluster());
  }
  return lines;
}

void Grid::report_progress() {
  if (options_.progress) options_.progress(static_cast<double>(finished_) / launch_.clusters());
}

}  // namespace warpglass::emu
