#include "run/traces_ahead.h"

#include <algorithm>
#include <chrono>

#include "base/thread_pool.h"
#include "run/sampling/node_work.h"

namespace warpglass {
namespace {

// Each holds an open file, and its program.
constexpr size_t kMostTraces = 64;
constexpr size_t kTracesPerThread = 4;
// What a launch that is given up may cost the run. Its own thread spends this times the number of threads.
constexpr std::chrono::milliseconds kMostLostTime(12);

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
  pool.for_each(positions.size(), [&](size_t turn, int) {
    const auto deadline = std::chrono::steady_clock::now() + kMostLostTime * pool.threads();
    const ProgressCallback on_progress = [&](double done) {
      if (checkpoint) checkpoint();
      if (done < 0.5 && std::chrono::steady_clock::now() > deadline) throw TookTooLong();
    };
    try {
      traces[turn] = unless_it_fails([&] { return maker(positions[turn], on_progress); });
    } catch (const TookTooLong&) {
      traces[turn] = nullptr;
    }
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
