#pragma once

#include <utility>

#include "workload/workload.h"

namespace warpglass {

// The edges of nodes that only follow each other on their streams.
class StreamOrder {
 public:
  // Those of the next node.
  std::vector<Edge> add(uint64_t stream) {
    const auto [last, is_first] = last_by_stream_.try_emplace(stream, count_);
    const size_t before = std::exchange(last->second, count_++);
    return is_first ? std::vector<Edge>() : std::vector<Edge>{{before, EdgeKind::stream}};
  }

 private:
  std::map<uint64_t, size_t> last_by_stream_;
  size_t count_ = 0;
};

}  // namespace warpglass
