#pragma once

#include <string>
#include <string_view>

namespace warpglass {

// Turns one instruction a line into a listing. A line may end in "; stall=4 yield write=0 read=1 wait=0x3 reuse=1
// bits=0x3f800000", which sets its control bits and the immediate's bits; the stall is 1 otherwise.
std::string listing_of(std::string_view lines);

}  // namespace warpglass
