#include "model/engine/unit.h"

namespace warpglass {

void Unit::change_account(NodeId node) {
  if (node_ != kNoNode) {
    auto account =
        std::find_if(accounts_.begin(), accounts_.end(), [&](const auto& entry) { return entry.first == node_; });
    if (account == accounts_.end()) account = accounts_.emplace(account, node_, Counters());
    Counters so_far;
    add_counters(0, so_far);
    account->second += so_far - settled_;
    settled_ = so_far;
  }
  node_ = node;
  account_changed();
}

void Unit::add_counters_of(NodeId node, Cycle /*now*/, Counters& total) const {
  for (const auto& [owner, counted] : accounts_) {
    if (owner == node) total += counted;
  }
  if (node != node_) return;
  Counters so_far;
  add_counters(0, so_far);
  total += so_far - settled_;
}

void Unit::close_account(NodeId node, NodeId oldest_open) {
  if (node_ == node || node_ < oldest_open) charge(kNoNode);
  std::erase_if(accounts_, [&](const auto& entry) { return entry.first == node || entry.first < oldest_open; });
}

}  // namespace warpglass
