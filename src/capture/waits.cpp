#include "capture/waits.h"

#include <algorithm>

namespace warpglass {
namespace {

void advance(Waits::Clock& clock, const Waits::Clock& other) {
  clock.resize(std::max(clock.size(), other.size()));
  for (size_t chain = 0; chain < other.size(); ++chain) clock[chain] = std::max(clock[chain], other[chain]);
}

// Of two reasons to wait for one node, the edge names the higher.
int rank(EdgeKind kind) { return kind == EdgeKind::host ? 2 : kind == EdgeKind::event ? 0 : 1; }

}  // namespace

bool Waits::Wait::implies(const Wait& other) const {
  if (node == other.node)
    return trigger_will_do == other.trigger_will_do ? rank(kind) >= rank(other.kind) : !trigger_will_do;
  return other.node->chain < clock().size() && clock()[other.node->chain] > other.node->position;
}

void Waits::add(Wait wait) {
  if (std::ranges::any_of(waits_, [&](const Wait& known) { return known.implies(wait); })) return;
  std::erase_if(waits_, [&](const Wait& known) { return wait.implies(known); });
  waits_.push_back(std::move(wait));
}

void Waits::add(const Waits& others) {
  if (empty()) {
    waits_ = others.waits_;
    return;
  }
  for (const Wait& wait : others.waits_) add(wait);
}

bool Waits::implies(const Waits& others) const {
  return std::ranges::all_of(others.waits_, [&](const Wait& wait) {
    return std::ranges::any_of(waits_, [&](const Wait& known) { return known.implies(wait); });
  });
}

Waits Waits::for_ends() const {
  if (std::ranges::none_of(waits_, &Wait::trigger_will_do)) return *this;
  Waits result;
  for (const Wait& wait : waits_) result.add({wait.node, wait.kind, false});
  return result;
}

Waits Waits::as(EdgeKind kind) const {
  Waits result = *this;
  for (Wait& wait : result.waits_) wait.kind = kind;
  return result;
}

std::vector<Edge> Waits::edges(int gpu) const {
  std::vector<Edge> edges;
  for (const Wait& wait : waits_) {
    if (wait.node->gpu == gpu)
      edges.push_back({wait.node->position, wait.trigger_will_do ? EdgeKind::programmatic : wait.kind});
  }
  std::ranges::sort(edges, {}, &Edge::from);
  return edges;
}

Waits Waits::followed_by(int gpu, size_t position, NodeKind kind, Clock& chain_ends) const {
  Waits result;
  SavedNode node = {gpu, position};
  for (const Wait& wait : waits_) {
    if (wait.node->gpu != gpu) {
      result.add({wait.node, wait.kind, false});  // to that GPU, this node is skipped work
      continue;
    }
    advance(node.at_start, wait.clock());
    advance(node.at_end, wait.node->at_end);
  }
  while (node.chain < node.at_end.size() && node.at_end[node.chain] != chain_ends[node.chain]) ++node.chain;
  if (node.chain == node.at_end.size()) {
    node.chain = chain_ends.size();
    chain_ends.emplace_back();
    node.at_end.resize(chain_ends.size());
  }
  node.at_end[node.chain] = chain_ends[node.chain] = position + 1;
  result.add({std::make_shared<const SavedNode>(std::move(node)), EdgeKind::stream, kind == NodeKind::launch});
  return result;
}

}  // namespace warpglass
