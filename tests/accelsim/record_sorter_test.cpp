#include "accelsim/files/record_sorter.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace warpglass::accelsim {

TEST(RecordSorter, KeepsTheOrderWithinAKeyWhateverTheBudget) {
  std::vector<std::pair<uint64_t, std::string>> records;
  records.reserve(20000);
  for (uint64_t index = 0; index < 20000; ++index) records.emplace_back(index * 7919 % 101, std::to_string(index));
  auto expected = records;
  std::stable_sort(expected.begin(), expected.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  for (const size_t budget : {500, 40000, 1 << 20}) {
    RecordSorter sorter(budget);
    for (const auto& [key, text] : records) sorter.add(key, text);
    decltype(records) sorted;
    sorter.drain([&](uint64_t key, std::string_view text) { sorted.emplace_back(key, text); });
    EXPECT_TRUE(sorted == expected) << budget;
  }
}

}  // namespace warpglass::accelsim
