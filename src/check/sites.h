// What each instruction means in the PTX memory model, as far as its machine code tells.
#pragma once

#include "emu/machine/launch.h"

namespace warpglass::check {

enum class Scope : uint8_t { weak, block, gpu };

// Work that goes on after its instruction.
enum class AsyncKind : uint8_t { none, copy, bulk_copy, wgmma, remote_store };

enum class SyncKind : uint8_t {
  none,
  block_fence,
  gpu_fence,
  acquire_fence,
  proxy_fence,
  commit_copies,
  commit_bulk_copies,
  wait_for_groups,
  wgmma_fence,
  wait_for_wgmma,
  warp_barrier,
  reconvergence,
};

struct Site {
  bool is_in_async_proxy() const { return async == AsyncKind::bulk_copy || async == AsyncKind::wgmma; }

  Scope scope = Scope::weak;
  AsyncKind async = AsyncKind::none;
  bool is_atomic = false;
  bool is_mbarrier = false;
  bool is_warp_wide = false;  // a lane's bytes are not its own, as with ldmatrix
  bool acquires = false;      // a strong access with a result
  bool polls = false;
  bool may_release = false;  // a strong write, or a store soon after a fence

  bool may_outlive_block = false;  // a bulk copy in code that was not compiled from PTX

  SyncKind sync = SyncKind::none;
  bool fences_shared = false, fences_global = false;  // of a proxy fence
  bool ends_group = false;                            // of a WGMMA
  uint8_t scoreboard = 0;                             // that counts a commit's group, or that a wait looks at
  uint8_t drained_scoreboards = 0;                    // of a wait, as bits
  uint32_t groups_left = 0;                           // by a wait
};

SyncKind sync_kind_of(const Instruction& instruction);

// By instruction, as bits: the scoreboards in its wait mask that count groups of copies. PTX has no such wait.
std::vector<uint8_t> groups_awaited_by_masks(const Program& program);

// By instruction.
std::vector<Site> sites_of(const emu::Launch& launch);

}  // namespace warpglass::check
