#include "check/clocks.h"

#include <algorithm>

namespace warpglass::check {

void VectorClock::raise(Agent agent, Epoch epoch) {
  if (agent >= epochs_.size()) epochs_.resize(agent + 1);
  epochs_[agent] = std::max(epochs_[agent], epoch);
}

void VectorClock::join(const VectorClock& other) {
  const size_t count = other.epochs_.size();
  if (count > epochs_.size()) epochs_.resize(count);
  for (size_t agent = 0; agent < count; ++agent) epochs_[agent] = std::max(epochs_[agent], other.epochs_[agent]);
}

void VectorClock::meet(const VectorClock& other) {
  for (size_t agent = 0; agent < epochs_.size(); ++agent) epochs_[agent] = std::min(epochs_[agent], other[agent]);
}

bool VectorClock::covers(const VectorClock& other) const {
  for (size_t agent = 0; agent < other.epochs_.size(); ++agent) {
    if ((*this)[agent] < other.epochs_[agent]) return false;
  }
  return true;
}

GridClock::GridClock(uint32_t cluster, VectorClock clock) : root_(std::make_shared<VectorClock>(std::move(clock))) {
  for (; cluster != 0; cluster >>= kDigitBits, ++height_) {
    auto branch = std::make_shared<Branch>();
    (*branch)[cluster % kDigits] = std::move(root_);
    root_ = std::move(branch);
  }
}

const VectorClock& GridClock::operator[](uint32_t cluster) const {
  static const VectorClock kNothing;
  const void* node = uint64_t{cluster} >> kDigitBits * height_ == 0 ? root_.get() : nullptr;
  for (int below = height_ - 1; below >= 0 && node != nullptr; --below)
    node = (*static_cast<const Branch*>(node))[(cluster >> kDigitBits * below) % kDigits].get();
  return node != nullptr ? *static_cast<const VectorClock*>(node) : kNothing;
}

void GridClock::grow_to(int height) {
  for (; height_ < height; ++height_) {
    if (root_) root_ = std::make_shared<Branch>(Branch{root_});
  }
}

void GridClock::join_other(GridClock other) {
  grow_to(other.height_);
  other.grow_to(height_);
  root_ = joined(root_, other.root_, height_);
}

// Gives one of the two where it can, the second for choice, so that clocks which have met come to share their nodes.
GridClock::Node GridClock::joined(const Node& a, const Node& b, int height) {
  if (a == b || !a || !b) return b ? b : a;
  if (height == 0) {
    const auto &first = *static_cast<const VectorClock*>(a.get()), &second = *static_cast<const VectorClock*>(b.get());
    if (second.covers(first)) return b;
    if (first.covers(second)) return a;
    auto both = std::make_shared<VectorClock>(first);
    both->join(second);
    return both;
  }
  const auto &first = *static_cast<const Branch*>(a.get()), &second = *static_cast<const Branch*>(b.get());
  Branch both;
  for (uint32_t digit = 0; digit < kDigits; ++digit) both[digit] = joined(first[digit], second[digit], height - 1);
  return both == second ? b : both == first ? a : std::make_shared<Branch>(std::move(both));
}

void Knowledge::join(const Knowledge& other) {
  seen.join(other.seen);
  flushed.join(other.flushed);
  shared_proxy_fenced.join(other.shared_proxy_fenced);
  global_proxy_fenced.join(other.global_proxy_fenced);
  observed.join(other.observed);
  acquired.join(other.acquired);
  remote_proxy_fenced.join(other.remote_proxy_fenced);
}

void Knowledge::clear() {
  for (VectorClock* const clock : {&seen, &flushed, &shared_proxy_fenced, &global_proxy_fenced}) clock->clear();
  observed = acquired = remote_proxy_fenced = {};
}

std::shared_ptr<const Release> Release::joined(const std::shared_ptr<const Release>& earlier,
                                               const std::shared_ptr<const Release>& later) {
  if (earlier == later || !earlier || !later) return later ? later : earlier;
  auto both = std::make_shared<Release>(*later);
  both->seen.join(earlier->seen);
  both->proxy_fenced.join(earlier->proxy_fenced);
  if (earlier->cluster == later->cluster) both->in_cluster.join(earlier->in_cluster);
  return both;
}

}  // namespace warpglass::check
