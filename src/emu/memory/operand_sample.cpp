#include "emu/memory/operand_sample.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace warpglass::emu {
namespace {

constexpr uint64_t kWatchedClusters = 4;
constexpr size_t kKeptLines = 384;
// Each is a read from the GPU in a lean capture.
constexpr size_t kReadLines = 24;

using LineContent = std::array<uint64_t, kLineBytes / sizeof(uint64_t)>;

// Between all pairs of words, so that no period of the data hides or exaggerates it.
double toggle_rate_of(const LineContent& words) {
  int toggles = 0;
  int pairs = 0;
  for (size_t later = 1; later < words.size(); ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier, ++pairs)
      toggles += std::popcount(words[later] ^ words[earlier]);
  }
  return toggles / 64.0 / pairs;
}

double zero_share_of(const LineContent& words) {
  const auto halves = std::bit_cast<std::array<uint16_t, kLineBytes / sizeof(uint16_t)>>(words);
  return static_cast<double>(std::ranges::count(halves, 0)) / halves.size();
}

}  // namespace

bool OperandSample::watches(uint64_t cluster, uint64_t clusters) {
  const uint64_t stride = divide_up(clusters, kWatchedClusters);
  return cluster % stride == stride / 2;
}

void OperandSample::keep(uint64_t hash, Address line) {
  const std::lock_guard lock(mutex_);
  by_hash_.emplace(hash, line);
  if (by_hash_.size() <= kKeptLines) return;
  threshold_ = by_hash_.extract(std::prev(by_hash_.end())).key();
}

std::vector<Address> OperandSample::lines() const {
  std::vector<Address> kept;
  kept.reserve(by_hash_.size());
  for (const auto& [hash, line] : by_hash_) kept.push_back(line);
  std::ranges::sort(kept);
  std::vector<Address> spread(std::min(kept.size(), kReadLines));
  for (size_t turn = 0; turn < spread.size(); ++turn)
    spread[turn] = kept[(2 * turn + 1) * kept.size() / (2 * spread.size())];
  return spread;
}

std::optional<OperandStatistics> statistics_of(const std::vector<Address>& lines,
                                               const std::function<bool(Address, std::span<char>)>& read) {
  OperandStatistics sum;
  int count = 0;
  for (const Address line : lines) {
    LineContent words;
    if (!read(line, {reinterpret_cast<char*>(words.data()), sizeof words})) continue;
    sum.toggle_rate += toggle_rate_of(words);
    sum.zero_share += zero_share_of(words);
    ++count;
  }
  if (count == 0) return std::nullopt;
  const auto rounded_mean = [&](double total) { return std::round(total / count * 1000) / 1000; };
  return OperandStatistics{rounded_mean(sum.toggle_rate), rounded_mean(sum.zero_share)};
}

}  // namespace warpglass::emu
