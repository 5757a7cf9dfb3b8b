#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "capture/work_order.h"

namespace warpglass {

// A WorkOrder, some streams, and the nodes that were saved.
class OrderedWork : public testing::Test {
 protected:
  using enum StreamId::Kind;

  static constexpr char kHandles[8] = {};
  static constexpr EventId kEvent = kHandles, kOtherEvent = kHandles + 1, kGraph = kHandles + 2;
  static constexpr ContextId kContext = {kHandles + 3}, kGreen = {kHandles + 4, 0, 1}, kOtherGpu = {kHandles + 5, 1};
  static constexpr StreamId kA = {10, non_blocking, kContext}, kB = {11, non_blocking, kContext};
  static constexpr StreamId kLegacy = {1, legacy, kContext}, kBlocking = {12, blocking, kContext};

  void launch(const StreamId& stream) { order.issue(stream, NodeKind::launch, save); }
  void launch_dependent(const StreamId& stream) { order.issue(stream, NodeKind::launch, save, true); }
  void skip(const StreamId& stream, bool programmatic = false) {
    order.issue(stream, NodeKind::launch, {}, programmatic);
  }

  void join(const StreamId& waiter, const StreamId& other) {
    order.record(kEvent, other);
    order.wait(waiter, kEvent);
  }

  // As in "event:0 stream:1".
  std::string edges_of(size_t node) const {
    std::string text;
    for (const Edge& edge : nodes.at(node).after)
      text += fmt::format("{}{}:{}", text.empty() ? "" : " ", name_of(edge.kind), edge.from);
    return text;
  }
  std::string last_edges() const { return edges_of(nodes.size() - 1); }

  WorkOrder order;
  std::vector<Node> nodes;
  const SaveNode save = [this](Node node) {
    nodes.push_back(std::move(node));
    return true;
  };
};

}  // namespace warpglass
