// Address hash: each round of pieces covers every target once, from a start that is a polynomial remainder of the
// round's number. So consecutive pieces spread exactly, and any stride well, over any number of targets.
#include <array>

#include "model/policy.h"

namespace warpglass {
namespace {

constexpr uint32_t kPolynomial = 0x82f63b78;
constexpr int kRoundBytes = 5;

// By byte of the round number, the remainder of each value of that byte.
constexpr auto kRemainders = [] {
  std::array<std::array<uint32_t, 256>, kRoundBytes> tables = {};
  for (int byte = 0; byte < kRoundBytes; ++byte) {
    for (uint32_t value = 0; value < 256; ++value) {
      uint32_t remainder = value;
      for (int bit = 0; bit < 8 * (byte + 4); ++bit) remainder = remainder >> 1 ^ (remainder & 1) * kPolynomial;
      tables[byte][value] = remainder;
    }
  }
  return tables;
}();

uint32_t spread_by_polynomial(uint64_t index, uint32_t targets) {
  const uint64_t round = index / targets;
  uint32_t remainder = 0;
#pragma GCC unroll 5
  for (int byte = 0; byte < kRoundBytes; ++byte) remainder ^= kRemainders[byte][round >> 8 * byte & 0xff];
  const uint32_t target = index - round * targets + (uint64_t{remainder} * targets >> 32);
  return target < targets ? target : target - targets;
}

const bool polynomial_modulo = register_policy("polynomial_modulo", AddressHash{spread_by_polynomial});

}  // namespace
}  // namespace warpglass
