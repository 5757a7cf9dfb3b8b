// A few of the lines that a launch loads, whose bits stand for its operands' in the energy model.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <span>

#include "base/launch_header.h"
#include "base/units.h"

namespace warpglass::emu {

// Keeps the lines with the lowest hashes: a uniform sample that depends neither on the order of loads nor on threads.
class OperandSample {
 public:
  // A few clusters, spread over the grid, are enough.
  static bool watches(uint64_t cluster, uint64_t clusters);

  void note(Address address) {
    const uint64_t hash = hash_of(address / kLineBytes);
    if (hash < threshold_.load(std::memory_order_relaxed)) keep(hash, address - address % kLineBytes);
  }

  // Sorted, and spread over the arrays in proportion to what the clusters loaded of each.
  std::vector<Address> lines() const;

 private:
  static uint64_t hash_of(uint64_t line) {
    const uint64_t product = line * 0x9e3779b97f4a7c15;
    return (product ^ product >> 32) * 0xd6e8feb86659fd93;
  }

  void keep(uint64_t hash, Address line);

  std::mutex mutex_;
  std::map<uint64_t, Address> by_hash_;
  std::atomic<uint64_t> threshold_ = UINT64_MAX;
};

// Nothing if `read` fills no line.
std::optional<OperandStatistics> statistics_of(const std::vector<Address>& lines,
                                               const std::function<bool(Address, std::span<char>)>& read);

}  // namespace warpglass::emu
