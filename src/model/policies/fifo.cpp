// Replacement: evict the line that was filled longest ago.

#include "model/policy.h"

namespace warpglass {
namespace {

const bool fifo =
    register_policy("fifo", Replacement{.rank_on_fill = [](uint32_t clock) { return clock; },
                                        .rank_on_hit = [](uint32_t /*clock*/, uint32_t rank) { return rank; }});

}  // namespace
}  // namespace warpglass
