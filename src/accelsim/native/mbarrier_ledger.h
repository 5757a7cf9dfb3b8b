#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "trace/events.h"

namespace warpglass::accelsim {

// Finds the mbarrier waits of a kernel that could never end. A trace does not say which try-waits were only a glance
// ahead, and a tracer may have left out what signals a barrier.
//
// The first pass over the kernel only keeps the books. If close() finds such waits, a second pass mends them.
class MbarrierLedger {
 public:
  // `cluster` is any number that only the blocks of one cluster share.
  void begin_warp(uint64_t cluster);

  // Returns false for an event that is to be dropped.
  bool admit(MbarrierEvent& event);
  void note_bytes_landing(uint32_t address);

  // Ends the first pass. Returns a note for each kind of repair that the second will make; later calls, none.
  std::vector<std::string> close();

 private:
  // A warp's waits on one barrier: each change of parity needs one more phase to end.
  struct Waits {
    uint32_t first_parity = 0;
    uint32_t changes = 0;
  };

  struct Account {
    uint32_t inits = 0;
    uint32_t least_expected = UINT32_MAX;
    uint64_t arrivals = 0;
    std::array<int64_t, 2> most_changes = {-1, -1};  // by first parity
    uint8_t first_phase = 0;
    bool expects_bytes = false;
    bool gets_bytes = false;

    bool can_end(Waits waits) const;
    bool is_awaited() const { return most_changes[0] >= 0 || most_changes[1] >= 0; }
    bool lacks_bytes() const { return expects_bytes && !gets_bytes; }
  };

  Account& account(uint32_t address) { return accounts_[cluster_ << 32 | address]; }
  Waits count_wait(const MbarrierEvent& event);

  std::unordered_map<uint64_t, Account> accounts_;
  std::map<uint32_t, Waits> warp_waits_;
  uint64_t cluster_ = 0;
  bool closed_ = false;
};

}  // namespace warpglass::accelsim
