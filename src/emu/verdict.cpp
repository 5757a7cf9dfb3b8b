#include "emu/comparison.h"

namespace warpglass {

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view kNames[] = {"exact", "close", "order-dependent", "wrong"};
  return kNames[static_cast<int>(verdict)];
}

}  // namespace warpglass
