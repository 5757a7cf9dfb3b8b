#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "base/progress.h"
#include "trace/trace_reader.h"

namespace warpglass {

// Makes the traces of several launches side by side, one on each thread. A small launch is mostly reading, parsing and
// planning, which its own threads cannot share. Launches are named by their nodes' positions.
class TracesAhead {
 public:
  using Maker = std::function<std::unique_ptr<TraceFile>(size_t position, const ProgressCallback&)>;

  // How many more launches are worth making now.
  size_t room_for(int threads) const;
  // A launch that fails, or takes so long that it is better made by all threads, is left for its turn.
  void make(std::vector<size_t> positions, int threads, const std::function<void()>& checkpoint, const Maker& maker);

  bool has_tried(size_t position) const { return tried_.contains(position); }
  // Null if it was not made.
  std::unique_ptr<TraceFile> take(size_t position);
  void drop_before(size_t position) { made_.erase(made_.begin(), made_.lower_bound(position)); }

 private:
  std::set<size_t> tried_;
  std::map<size_t, std::unique_ptr<TraceFile>> made_;
};

}  // namespace warpglass
