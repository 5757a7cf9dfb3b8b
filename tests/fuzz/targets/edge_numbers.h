#pragma once

#include <random>
#include <string>

namespace warpglass::fuzz {

// Replaces a number in the text, or else a binary word, by one near a power of two. Changing bytes seldom gives those.
std::string with_edge_number(std::string input, std::minstd_rand& random);

}  // namespace warpglass::fuzz
