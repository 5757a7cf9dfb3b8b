// Address hash: each round of pieces covers every target once, from a start that is a polynomial remainder of the
// round's number. So consecutive pieces spread exactly, and any stride well, over any number of targets.
#include <nmmintrin.h>

#include "model/policy.h"

namespace warpglass {
namespace {

// Of the round's five low bytes, by the polynomial of CRC-32C.
uint32_t remainder_of(uint64_t round) { return _mm_crc32_u64(0, __builtin_bswap64(round << 24)); }

uint32_t spread_by_polynomial(uint64_t index, uint32_t targets) {
  const uint64_t round = index / targets;
  const uint32_t target = index - round * targets + (uint64_t{remainder_of(round)} * targets >> 32);
  return target < targets ? target : target - targets;
}

const bool polynomial_modulo = register_policy("polynomial_modulo", AddressHash{spread_by_polynomial});

}  // namespace
}  // namespace warpglass
