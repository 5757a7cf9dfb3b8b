#include "edge_numbers.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpglass::fuzz {

std::string with_edge_number(std::string input, std::minstd_rand& random) {
  if (input.size() < sizeof(uint64_t)) return input;
  constexpr int kWidths[] = {0, 1, 3, 5, 6, 8, 10, 13, 15, 16, 20, 24, 31, 32, 32, 48, 63};
  constexpr int kBelow[] = {0, 1, 1, 2, 4, 16, 128};
  const uint64_t power = uint64_t{1} << kWidths[random() % std::size(kWidths)];
  const uint64_t number = power - kBelow[random() % std::size(kBelow)];

  const size_t at = random() % (input.size() - sizeof(uint32_t));
  size_t first = input.find_first_of("0123456789", at);
  if (first == std::string::npos || input.find('\0', at) < first)
    return input.replace(at, sizeof(uint32_t), reinterpret_cast<const char*>(&number), sizeof(uint32_t));
  constexpr const char* kDigits = "0123456789abcdefx";
  first = input.find_last_not_of(kDigits, first) + 1;
  const size_t end = std::min(input.find_first_not_of(kDigits, first), input.size());
  const bool is_hex = input.compare(first, 2, "0x") == 0;
  return input.replace(first, end - first, is_hex ? fmt::format("{:#x}", number) : std::to_string(number));
}

}  // namespace warpglass::fuzz
