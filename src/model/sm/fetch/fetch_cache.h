#pragma once

#include "model/engine/pool.h"
#include "model/sm/sm_context.h"

namespace warpglass {

enum class FetchCacheId : uint8_t { code, operands, indexed_constants };

// An SM's cache of code or constants, filled from its GPC's. Lines are numbered densely, so their state is a table;
// the one that came first leaves first.
class FetchCache {
 public:
  FetchCache(SmContext& context, FetchCacheId id, std::span<const FetchLine> lines, uint32_t capacity,
             uint32_t prefetch_lines);

  // On a miss, the line is on its way afterwards.
  bool has(uint32_t line) { return is_in_use(line) || use(line); }
  // If so, has() has nothing to do.
  bool is_in_use(uint32_t line) const { return states_[line] == State::used; }

  void fill(uint32_t line);
  void invalidate();
  // The table of lines has grown, and may have moved.
  void renumber(std::span<const FetchLine> lines);

  void keep(StateArchive& archive);

 private:
  enum class State : uint8_t { absent, requested, present, used };

  bool use(uint32_t line);
  void request(uint32_t line);

  SmContext& context_;
  FetchCacheId id_;
  std::span<const FetchLine> lines_;
  uint32_t capacity_;
  uint32_t prefetch_lines_;
  std::vector<State> states_;
  Queue<uint32_t> by_age_;
};

}  // namespace warpglass
