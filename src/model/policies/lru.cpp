// Replacement: evict the line that was used longest ago.

#include "model/policy.h"

namespace warpglass {
namespace {

const bool lru =
    register_policy("lru", Replacement{.rank_on_fill = [](uint32_t clock) { return clock; },
                                       .rank_on_hit = [](uint32_t clock, uint32_t /*rank*/) { return clock; }});

}  // namespace
}  // namespace warpglass
