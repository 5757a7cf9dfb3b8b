#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace warpglass::emu {

struct PrintArguments {
  std::function<uint64_t(uint32_t offset, uint32_t bytes)> read;  // from the packed arguments
  std::function<std::string(uint64_t address)> read_text;
};

struct Printed {
  std::string text;
  int arguments = 0;  // what the device's printf returns
};

// A conversion that the device's printf does not know is left as it stands.
Printed format_like_device(std::string_view format, const PrintArguments& arguments);

}  // namespace warpglass::emu
