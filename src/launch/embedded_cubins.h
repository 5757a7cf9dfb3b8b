#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass {

// A cubin as it lies inside an executable, library, object or fat binary.
struct EmbeddedCubin {
  enum class Packing { none, lz4, zstd };

  std::string_view packed;
  Packing packing = Packing::none;
  uint64_t bytes = 0;

  std::string unpack(const std::string& source) const;
};

struct EmbeddedCode {
  std::vector<EmbeddedCubin> hopper;
  uint64_t other_cubins = 0;  // for other GPUs
  uint64_t ptx_modules = 0;
  std::map<uint32_t, EmbeddedCubin> ptx;  // by compute capability, the last of each; unpacked as a cubin is
};

// Searches all of `file` for fat binaries and bare cubins. It misses code that a library packs in a way of its own.
EmbeddedCode find_embedded_code(std::string_view file, const std::string& source);

}  // namespace warpglass
