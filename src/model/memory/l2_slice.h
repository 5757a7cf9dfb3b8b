#pragma once

#include "model/engine/unit.h"
#include "model/machine.h"
#include "model/memory/sectored_cache.h"

namespace warpglass {

struct SlicePolicies;

// One slice of L2. For a line whose home is in another partition it keeps a clean copy, and passes writes and
// atomics on. For its own lines it is write-back toward DRAM.
class L2Slice : public Unit {
 public:
  // The cache outlives the slice, and so stays warm when the device restarts.
  L2Slice(const Machine& machine, int index, SectoredCache& cache);
  ~L2Slice() override;

  Cycle run(std::span<const Message> arrivals, Cycle end) override;
  void begin_prefetch(std::span<const Message> arrivals, Cycle end) override;
  void finish_prefetch(std::span<const Message> arrivals, Cycle end) override;
  void add_counters(Cycle now, Counters& total) const override;

  // The arrival of the last acknowledgement that it sent.
  Cycle last_write_done() const { return last_write_done_; }

  void trim() override {
    held_.trim();
    mshrs_.trim();
  }
  void keep(StateArchive& archive) override;

 private:
  struct Place {
    uint32_t set;
    int home;                                   // the partition
    const SectoredCache::Line* line = nullptr;  // a guess
  };

  Place place_of(LineAddress line) const {
    const int home = machine_.home_partition(line);
    return {cache_.set_for(machine_.index_in_slice(line, home)), home};
  }
  void account_changed() override;
  Ticks busy() const;
  void receive_fill(const Message& fill);
  void receive_request(const Message& request);
  Cycle look_up(const Message& request);
  void count(const Message& request);
  void read(const Message& request, Cycle start, int home);
  void prefetch(const Message& request);
  void write(const Message& request, Cycle start);
  void pass_home(const Message& request, Cycle start, int home);
  SectoredCache::Line& use_line(const Message& request, Cycle now);
  void invalidate_copies(SectoredCache::Line& line, const Message& request, Cycle now);
  void make_dirty(SectoredCache::Line& line, SectorMask sectors, Cycle now);
  void write_back(const SectoredCache::Line& line, MessageKind kind, Cycle now);
  void fill(SectoredCache::Line& line, SectorMask absent, Cycle start, int home);
  void request_fill(MessageTag tag, LineAddress number, SectorMask sectors, Cycle start, int home);
  void serve(const Message& request, Cycle start);
  void acknowledge(const Message& request, Cycle done);
  // In l2_policies.cpp.
  void host_policies(int index);
  void receive_for_policies(const Message& message);
  void hold_requester();
  SectoredCache::Lookup use_line_by_policies(const Message& request);
  void name_requester(UnitId to, Cycle arrival);
  void end_access();

  int partition_of(UnitId slice) const { return machine_.partition_of_slice(slice - machine_.slice_unit(0)); }
  UnitId twin_in(int partition) const { return id() + (partition - partition_) * machine_.slices_per_partition; }

  const Machine& machine_;
  const int partition_;
  const UnitId host_link_;
  const Cycle link_latency_;
  const int fill_sectors_;
  const uint32_t most_dirty_;
  const int mshr_count_;
  const bool perfect_;
  SectoredCache& cache_;
  std::unique_ptr<SlicePolicies> policies_;  // null unless a policy object is here or below
  MshrTable<Message> mshrs_;
  int mshrs_in_use_ = 0;
  Queue<Message> held_;        // SMs' requests, hits too, while no more fills can be opened
  std::vector<Place> places_;  // of this window's messages
  Place place_ = {};           // of the request at hand
  // Ports are booked from the arrival of the message at hand, so that a wait in one leaves no hole in another.
  Cycle now_ = 0;
  Port tags_;
  Port far_tags_;
  Port data_;
  Port atomics_;
  Port far_link_;
  Ticks busy_before_ = {};  // the last change of account, at which the ports had been busy for these
  Ticks tags_before_ = {}, data_before_ = {};
  Cycle writes_held_until_ = 0;
  Cycle last_write_done_ = 0;
};

}  // namespace warpglass
