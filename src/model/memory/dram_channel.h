#pragma once

#include <memory>

#include "model/engine/pool.h"
#include "model/engine/unit.h"
#include "model/machine.h"

namespace warpglass {

struct ChannelPolicies;

// One DRAM channel: a bus, banks with open rows that are refreshed in turn, and queues of reads and writes.
// A row is opened as early as its request's arrival and the timing rules allow, behind other requests' transfers.
class DramChannel : public Unit, private DramChoices {
 public:
  DramChannel(const Machine& machine, int index);
  ~DramChannel() override;

  Cycle run(std::span<const Message> arrivals, Cycle end) override;
  void add_counters(Cycle now, Counters& total) const override;

  uint64_t queued_write_sectors(NodeId node) const;

  void keep(StateArchive& archive) override;

 private:
  struct Request {
    uint64_t row;
    Cycle arrival;
    MessageTag tag;
    NodeId node;
    UnitId slice;
    uint8_t bank;
    SectorMask sectors;
  };

  struct Bank {
    uint64_t open_row = UINT64_MAX;
    Ticks activated = {};
    Ticks last_used = {};
    Ticks next_refresh = {};
  };

  uint32_t size() const override { return std::min(current().size(), window_); }
  uint32_t first_row_hit() const override;
  uint64_t delay(uint32_t position) const override;

  const Queue<Request>& current() const { return writing_ ? writes_ : reads_; }
  void accept(const Message& message);
  void enqueue(const Message& message);
  void hold_stores(const Message& write);
  uint32_t writes_that_may_wait() const { return has_urgent_writes_ ? write_batch_ : write_backlog_; }
  bool writes_go_next() const;
  Cycle next_decision() const;
  void turn_bus();
  void serve_one();
  bool is_row_hit(const Request& request) const;
  Ticks activation_time(const Request& request) const;
  Ticks data_time(const Request& request) const;
  uint32_t pick();
  // In dram_policies.cpp.
  void show_to_policies(const Message& message, const Request& request);
  [[noreturn]] void refuse_pick(size_t position) const;
  void update_for_policies();
  uint32_t pick_with_policies();
  void served_with_policies(uint32_t position, Bank& bank);

  const Machine& machine_;
  const UncoreCosts& costs_;
  const uint32_t window_;
  const uint32_t write_batch_;
  const uint32_t write_backlog_;
  const double reads_per_write_;
  const std::unique_ptr<ChannelPolicies> policies_;  // null without a policy object
  const bool precharges_on_demand_;
  std::vector<Bank> banks_;
  Queue<Request> reads_;
  Queue<Request> writes_;
  bool writing_ = false;
  // Settled at each event: costs move with the clock, and a needless wake-up must change nothing.
  bool writes_are_next_ = false;
  bool has_urgent_writes_ = false;
  bool is_draining_ = false;  // nothing has run since the last read
  uint32_t served_this_turn_ = 0;
  uint32_t reads_owed_ = 0;  // for the last batch of writes
  Ticks idle_this_turn_ = {};
  Cycle last_arrival_ = 0;
  Ticks bus_free_ = {};
  Ticks bus_busy_ = {};
  Ticks next_activation_ = {};
};

}  // namespace warpglass
