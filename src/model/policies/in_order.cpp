// DRAM scheduler: first come, first served.

#include "model/policy.h"

namespace warpglass {
namespace {

const bool in_order = register_policy("in_order", DramScheduler{[](const DramChoices& /*choices*/) { return 0U; }});

}  // namespace
}  // namespace warpglass
