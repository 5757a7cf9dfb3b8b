// Small policy objects for policy_test.cpp. With its parameter `fault`, each gives a wrong answer.
#include <algorithm>
#include <stdexcept>

#include "plugin/policies.h"

namespace warpglass::policy {
namespace {

template <class Interface>
struct Faulty : Interface {
  using Interface::Interface;

  Param<int> fault{this, "fault", 0, "", "which wrong answer it gives"};
};

struct Oldest : Faulty<WarpScheduler> {
  using Faulty::Faulty;

  std::optional<size_t> pick(std::span<const Instruction> ready, uint64_t /*cycle*/) override {
    if (fault == 1) return ready.size();
    if (fault == 2) return std::nullopt;
    if (fault == 3) throw std::runtime_error("out of ideas");
    return std::ranges::max_element(ready, {}, &Instruction::follows_last) - ready.begin();
  }
  void warp_started(const Warp& /*warp*/, uint64_t /*cycle*/) override { ++started; }
  void warp_ended(const Warp& /*warp*/, uint64_t /*cycle*/) override { ++ended; }

  Counter started{this, "started", "warps", ""};
  Counter ended{this, "ended", "warps", ""};
};

struct Backwards : Faulty<BlockPlacement> {
  using Faulty::Faulty;

  std::optional<Placement> place(const Launch& launch, uint64_t /*next*/, std::span<const SmWithRoom> sms,
                                 uint64_t /*cycle*/) override {
    if (fault == 3) return std::nullopt;
    return Placement{fault == 1 ? 0 : launch.clusters - ++placed, fault == 2 ? site().sms : sms.back().sm};
  }
  void cluster_ended(const Launch& /*launch*/, Placement /*placement*/, uint64_t /*cycle*/) override { ++ended; }

  uint64_t placed = 0;
  Counter ended{this, "ended", "clusters", ""};
};

struct ByLastUse : Faulty<Replacement> {
  using Faulty::Faulty;

  void reused(const Access& /*access*/, uint32_t set, uint32_t way) override { used_at[set][way] = ++clock; }
  void inserted(const Access& access, uint32_t set, uint32_t way) override { reused(access, set, way); }
  uint32_t victim(const Access& /*access*/, uint32_t set) override {
    ++victims;
    return fault == 1 ? site().ways : std::ranges::min_element(used_at[set]) - used_at[set].begin();
  }
  bool bypasses(const Access& /*access*/, uint32_t /*set*/) override { return keeps_nothing; }

  Param<bool> keeps_nothing{this, "keeps_nothing", false, "", ""};
  Counter victims{this, "victims", "lines", ""};
  std::vector<std::vector<uint64_t>> used_at{site().sets, std::vector<uint64_t>(site().ways)};
  uint64_t clock = 0;
};

struct NextLines : Faulty<Prefetcher> {
  using Faulty::Faulty;

  void accessed(const Access& access, Requests& requests) override {
    for (int ahead = 1; ahead <= 4; ++ahead) requests.prefetch(access.line + ahead, fault == 1 ? 0xff : kAllSectors);
  }
  ~NextLines() override { ++ended; }

  Counter ended{this, "ended", "objects", ""};
};

struct InTurn : Faulty<AddressHash> {
  using Faulty::Faulty;

  uint32_t spread(Target /*target*/, uint64_t index, uint32_t count) const override {
    return fault == 1 ? count : index % count;
  }
};

struct FirstCome : Faulty<DramScheduler> {
  using Faulty::Faulty;

  size_t pick(std::span<const DramRequest> waiting, uint64_t /*cycle*/) override {
    return fault == 1 ? waiting.size() : 0;
  }
};

struct FixedClock : Governor {
  using Governor::Governor;

  double clock(const Load& load) override {
    ++turns;
    if (load.watts > 0 && load.issue_share > 0) ++loaded_turns;
    return mhz;
  }
  double interval_ns() const override { return 100; }

  Param<double> mhz{this, "mhz", 500, "MHz", ""};
  Counter turns{this, "turns", "", ""};
  Counter loaded_turns{this, "loaded_turns", "", ""};
};

// It expects warp w of block b to use only lines whose number ends in the byte 8 b + w.
struct Witness : Observer {
  using Observer::Observer;

  void issued(const Instruction& instruction, uint64_t /*cycle*/) override {
    ++instructions;
    if (instruction.opcode.starts_with("LDG") && instruction.reads_l1 && instruction.pipe == "global_queue") ++loads;
  }
  void accessed(const Access& access) override {
    if (access.kind == AccessKind::code) return;
    ++(site().unit == Unit::sm ? in_l1 : access.is_remote ? remote : in_l2);
    if (access.hit && site().unit == Unit::sm) ++l1_hits;
    check(access.line, access.warp);
  }
  void served(const DramRequest& request, uint64_t /*cycle*/) override {
    if (request.is_write) return;
    ++in_dram;
    check(request.line, request.warp);
  }
  void check(Line line, const std::optional<Warp>& warp) const {
    if (!warp || line.number % 256 != 8 * warp->block + warp->number) ++strangers;
  }

  Counter instructions{this, "instructions", "", ""}, loads{this, "loads", "", ""}, in_l1{this, "in_l1", "", ""},
      l1_hits{this, "l1_hits", "", ""}, in_l2{this, "in_l2", "", ""}, remote{this, "remote", "", ""},
      in_dram{this, "in_dram", "", ""}, strangers{this, "strangers", "", ""};
};

const bool registered = register_policy<Oldest>("oldest") && register_policy<Backwards>("backwards") &&
                        register_policy<ByLastUse>("by_last_use") && register_policy<NextLines>("next_lines") &&
                        register_policy<InTurn>("in_turn") && register_policy<FirstCome>("first_come") &&
                        register_policy<FixedClock>("fixed") && register_policy<Witness>("witness");

}  // namespace
}  // namespace warpglass::policy
