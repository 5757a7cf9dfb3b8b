// The option values that pack several settings into one string.
#pragma once

#include <map>

#include "accelsim/options/options.h"

namespace warpglass::accelsim {

// kind:sets:line:ways,replacement:write:allocate:write_allocate[:index],mshr:entries:merges,queue[:fifo[,port_bytes]]
struct CacheString {
  double kibibytes = 0;
  double ways = 0;
  bool is_fifo = false;
  double miss_entries = 0;
  double port_bytes = 0;
};

// Nothing for "none".
std::optional<CacheString> parse_cache_string(const Option& option);

// By name: nbk, CCD, RRD and so on, in DRAM clocks. The names may be left out if the order is the standard one.
std::map<std::string, double> parse_dram_timing(const Option& option);

struct AddressMap {
  std::optional<double> interleave_bytes;
  double row_bytes = 0;
};

// [dramid@BIT;] and a letter for each address bit.
AddressMap parse_address_map(const Option& option);

}  // namespace warpglass::accelsim
