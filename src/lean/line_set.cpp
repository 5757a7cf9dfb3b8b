#include "lean/line_set.h"

namespace warpglass {

void LineSet::add(const LineSet& other) {
  for (const auto& [page, bits] : other.pages_) {
    Bits& own = pages_[page];
    for (size_t word = 0; word < bits.size(); ++word) own[word] |= bits[word];
  }
}

uint64_t LineSet::bytes() const {
  uint64_t lines = 0;
  for (const auto& [page, bits] : pages_) {
    for (const uint64_t word : bits) lines += std::popcount(word);
  }
  return lines * kLineBytes;
}

std::vector<AddressRange> LineSet::runs() const {
  std::vector<AddressRange> runs;
  const auto extend = [&](uint64_t line, uint64_t lines) {
    if (runs.empty() || runs.back().end() != line * kLineBytes) runs.push_back({line * kLineBytes, 0});
    runs.back().bytes += lines * kLineBytes;
  };
  for (const auto& [page, bits] : pages_) {
    for (size_t word = 0; word < bits.size(); ++word) {
      const uint64_t first = page * kPageLines + word * 64;
      if (bits[word] == UINT64_MAX) {
        extend(first, 64);
      } else {
        for_each_bit(bits[word], [&](int bit) { extend(first + bit, 1); });
      }
    }
  }
  return runs;
}

}  // namespace warpglass
