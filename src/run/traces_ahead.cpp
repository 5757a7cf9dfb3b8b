#include "run/traces_ahead.h"

#include <algorithm>
#include <atomic>
#include <chrono>

#include "base/thread_pool.h"
#include "run/sampling/node_work.h"

namespace warpglass {
namespace {

// Each holds an open file, and its program.
constexpr size_t kMostTraces = 64;
constexpr size_t kTracesPerThread = 4;
// About what it costs to make a trace in its own turn. A launch is given up once it has had more than that for each
// launch under way, so the last few do not keep the other threads waiting.
constexpr std::chrono::milliseconds kTimeOfATurn(15);

struct TookTooLong {};

}  // namespace

size_t TracesAhead::room_for(int threads) const {
  return std::min(kTracesPerThread * threads, kMostTraces - made_.size());
}

void TracesAhead::make(std::vector<size_t> positions, int threads, const std::function<void()>& checkpoint,
                       const Maker& maker) {
  std::erase_if(positions, [&](size_t position) { return !tried_.insert(position).second; });
  if (positions.size() < 2) return;
  std::vector<std::unique_ptr<TraceFile>> traces(positions.size());
  ThreadPool pool(std::min<int>(threads, positions.size()));
  std::atomic<int> unfinished = std::ssize(positions);
  pool.for_each(positions.size(), [&](size_t turn, int) {
    const auto start = std::chrono::steady_clock::now();
    const ProgressCallback on_progress = [&](double done) {
      if (checkpoint) checkpoint();
      if (done < 0.5 &&
          std::chrono::steady_clock::now() - start > kTimeOfATurn * std::min<int>(pool.threads(), unfinished))
        throw TookTooLong();
    };
    try {
      traces[turn] = unless_it_fails([&] { return maker(positions[turn], on_progress); });
    } catch (const TookTooLong&) {
      traces[turn] = nullptr;
    }
    --unfinished;
  });
  for (size_t turn = 0; turn < positions.size(); ++turn) {
    if (traces[turn]) made_[positions[turn]] = std::move(traces[turn]);
  }
}

std::unique_ptr<TraceFile> TracesAhead::take(size_t position) {
  auto made = made_.extract(position);
  return made ? std::move(made.mapped()) : nullptr;
}

}  // namespace warpglass
