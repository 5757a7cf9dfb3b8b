#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/units.h"

namespace warpglass {

// Functions that the driver supplies to device code. A snapshot gives the i-th the address kSystemCallBase + 16 i, so
// this list may only grow at its end. Any other function from outside the cubin has the address 0.
inline constexpr Address kSystemCallBase = 0xffff0000;
inline constexpr std::array<std::string_view, 4> kSystemCalls = {"vprintf", "__assertfail", "malloc", "free"};

constexpr Address system_call_address(std::string_view name) {
  for (size_t index = 0; index < kSystemCalls.size(); ++index) {
    if (kSystemCalls[index] == name) return kSystemCallBase + 16 * index;
  }
  return 0;
}

constexpr std::optional<std::string_view> system_call_at(Address address) {
  const Address index = (address - kSystemCallBase) / 16;
  return index < kSystemCalls.size() ? std::optional(kSystemCalls[index]) : std::nullopt;
}

}  // namespace warpglass
