#include "run/sampling/recent_lines.h"

#include <algorithm>

namespace warpglass {

double RecentLines::add(const LaunchWork& work) {
  const double now = bytes_so_far_ + static_cast<double>(work.bytes) / 2;
  bytes_so_far_ += static_cast<double>(work.bytes);
  std::vector<AddressRange> runs = work.read;
  runs.insert(runs.end(), work.written.begin(), work.written.end());
  double warm = 0;
  for (const AddressRange& run : joined(std::move(runs))) {
    warm += warm_bytes(run, now);
    touch(run, now);
  }
  return warm;
}

// Copies in the other partition take up to half of L2, so lines begin to leave well before it has all been filled.
double RecentLines::warm_bytes(AddressRange range, double now) const {
  double warm = 0;
  for (auto each = touches_.upper_bound(range.address); each != touches_.end() && each->second.start < range.end();
       ++each) {
    const uint64_t common = std::min(each->first, range.end()) - std::max(each->second.start, range.address);
    warm += static_cast<double>(common) * std::clamp(2 * (1 - (now - each->second.time) / l2_bytes_), 0.0, 1.0);
  }
  return warm;
}

void RecentLines::touch(AddressRange range, double now) {
  auto each = touches_.upper_bound(range.address);
  if (each != touches_.end() && each->second.start < range.address) touches_[range.address] = each->second;
  while (each != touches_.end() && each->first <= range.end()) each = touches_.erase(each);
  if (each != touches_.end()) each->second.start = std::max(each->second.start, range.end());
  touches_[range.end()] = {range.address, now};
}

}  // namespace warpglass
