#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace warpglass::profiler {

// This machine cannot do it, through no fault of the configuration. The message gives the cure.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One line on stderr.
void warn(std::string_view message);

// Protobuf's readers reject a whole frame for one string that is not UTF-8, so stray bytes become '?'.
std::string valid_utf8(const std::string& text);

std::string host_name();

}  // namespace warpglass::profiler
