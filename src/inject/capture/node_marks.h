#pragma once

#include "capture/marks.h"
#include "inject/capture/driver.h"

namespace warpglass::inject {

// The layers and ranges under which each graph node was recorded from a stream. Safe on any thread, at any time.
class NodeMarks {
 public:
  void set(CUgraphNode node, std::vector<Mark> marks) {
    const std::lock_guard lock(mutex_);
    marks_.erase(node);
    if (!marks.empty()) marks_[node] = std::move(marks);
  }

  std::vector<Mark> of(CUgraphNode node) const {
    const std::lock_guard lock(mutex_);
    const auto found = marks_.find(node);
    return found != marks_.end() ? found->second : std::vector<Mark>();
  }

 private:
  mutable std::mutex mutex_;
  std::map<CUgraphNode, std::vector<Mark>> marks_;
};

}  // namespace warpglass::inject
