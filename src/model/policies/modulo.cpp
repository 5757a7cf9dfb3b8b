// Address hash: pieces go to the targets in turn. A stride that shares a factor with their number misses some.

#include "model/policy.h"

namespace warpglass {
namespace {

const bool modulo = register_policy(
    "modulo", AddressHash{[](uint64_t index, uint32_t targets) { return static_cast<uint32_t>(index % targets); }});

}  // namespace
}  // namespace warpglass
