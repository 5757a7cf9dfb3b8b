#pragma once

#include <set>

#include "accelsim/files/kernel_header.h"
#include "accelsim/files/record_sink.h"
#include "accelsim/native/imported_instruction.h"
#include "accelsim/native/mbarrier_ledger.h"
#include "trace/warp_recorder.h"

namespace warpglass::accelsim {

inline constexpr uint32_t kMostRanks = 16;

// What one pass over a kernel learns, and a second may need.
struct ImportFindings {
  MbarrierLedger ledger;
  uint32_t cluster_blocks = 0;  // 0 until a pass has ended
  uint32_t named_ranks = 0;     // a mask
  std::set<std::string> notes;

  uint32_t ranks() const { return cluster_blocks != 0 ? cluster_blocks : kMostRanks; }
};

// Turns the addresses and values of records into the events of a native trace.
class EventImporter {
 public:
  EventImporter(const KernelHeader& header, ImportFindings& findings) : header_(header), findings_(findings) {}

  void begin_warp(const BlockPlace& place, WarpRecorder& recorder);
  void set_in_replay(bool inside) { in_replay_ = inside; }
  void add(const ImportedInstruction& instruction, const Record& record);

 private:
  uint32_t cluster_address(uint32_t address, bool zero_is_a_rank);
  uint32_t own_address(uint32_t address) const { return rank_ << kRankShift | (address & kSharedOffsetMask); }
  Space resolve_generic(Address& address);

  void add_memory_access(const ImportedInstruction& instruction, const Record& record);
  void add_async_copy(const ImportedInstruction& instruction, const Record& record);
  void add_remote_store(const ImportedInstruction& instruction, const Record& record);
  void add_bulk(const ImportedInstruction& instruction, const Record& record);
  void add_mbarrier(const MbarrierRule& rule, const Record& record);
  void add_block_barrier(const ImportedInstruction& instruction, const Record& record);
  void add_checked(MbarrierEvent event);

  const KernelHeader& header_;
  ImportFindings& findings_;
  WarpRecorder* recorder_ = nullptr;
  uint32_t rank_ = 0;
  bool in_replay_ = false;
  LaneMask at_barrier_ = 0;  // the lanes that have reached the warp's latest BAR
};

}  // namespace warpglass::accelsim
