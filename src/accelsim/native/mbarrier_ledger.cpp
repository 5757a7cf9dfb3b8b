#include "accelsim/native/mbarrier_ledger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <utility>

#include "accelsim/native/opcode_rules.h"

namespace warpglass::accelsim {

bool MbarrierLedger::Account::can_end(Waits waits) const {
  if (inits == 0) return false;
  const uint64_t most_flips = arrivals / std::max(least_expected, 1U) + (inits > 1 ? inits : 0);
  return waits.changes + (waits.first_parity == first_phase ? 1U : 0U) <= most_flips;
}

void MbarrierLedger::begin_warp(uint64_t cluster) {
  cluster_ = cluster;
  warp_waits_.clear();
}

MbarrierLedger::Waits MbarrierLedger::count_wait(const MbarrierEvent& event) {
  Waits& waits = warp_waits_.try_emplace(event.address, Waits{event.count}).first->second;
  if ((waits.first_parity + waits.changes) % 2 != event.count) ++waits.changes;
  return waits;
}

bool MbarrierLedger::admit(MbarrierEvent& event) {
  Account& books = account(event.address);
  if (event.action == MbarrierAction::wait_parity) {
    const Waits waits = count_wait(event);
    if (closed_) return books.can_end(waits);
    books.most_changes[waits.first_parity] = std::max<int64_t>(books.most_changes[waits.first_parity], waits.changes);
  } else if (closed_) {
    if (event.action == MbarrierAction::update && books.lacks_bytes()) event.bytes = 0;
  } else if (event.action == MbarrierAction::init) {
    ++books.inits;
    books.least_expected = std::min(books.least_expected, event.count);
    books.first_phase = event.bytes;
  } else {
    books.arrivals += event.count;
    books.expects_bytes |= event.bytes > 0;
    books.gets_bytes |= event.bytes < 0;
  }
  return true;
}

void MbarrierLedger::note_bytes_landing(uint32_t address) { account(address).gets_bytes = true; }

std::vector<std::string> MbarrierLedger::close() {
  if (std::exchange(closed_, true)) return {};
  std::set<uint32_t> unsignalled;
  std::set<uint32_t> unfed;
  for (const auto& [key, books] : accounts_) {
    for (const uint32_t parity : {0, 1}) {
      const int64_t changes = books.most_changes[parity];
      if (changes >= 0 && !books.can_end({parity, static_cast<uint32_t>(changes)}))
        unsignalled.insert(key & kSharedOffsetMask);
    }
    if (books.is_awaited() && books.lacks_bytes()) unfed.insert(key & kSharedOffsetMask);
  }
  std::vector<std::string> notes;
  if (!unsignalled.empty()) {
    notes.push_back(fmt::format("dropped the waits on mbarrier {:#x} for a phase that nothing in the trace signals",
                                fmt::join(unsignalled, ", ")));
  }
  if (!unfed.empty()) {
    notes.push_back(
        fmt::format("mbarrier {:#x} expects bytes that no copy in the trace delivers; they are not waited for",
                    fmt::join(unfed, ", ")));
  }
  return notes;
}

}  // namespace warpglass::accelsim
