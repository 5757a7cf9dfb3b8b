#include "live/host_mappings.h"

#include <cinttypes>
#include <fstream>

namespace warpglass::live {

std::optional<emu::MappedRange> host_mapping_at(Address address) {
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    Address start = 0, end = 0;
    char writable = 0;
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " r%c", &start, &end, &writable) == 3 && writable == 'w' &&
        address >= start && address < end)
      return emu::MappedRange{{start, end - start}, reinterpret_cast<char*>(start)};
  }
  return std::nullopt;
}

}  // namespace warpglass::live
