#pragma once

#include <functional>

#include "capture/settings.h"

namespace warpglass {

// DYNAMIC_KERNEL_RANGE of Accel-Sim's tracer: items `[range][@regex[,regex...]]` with spaces between them.
class TracerFilter {
 public:
  explicit TracerFilter(std::string_view text);

  bool accepts(uint64_t number, const std::string& mangled_name) const;
  uint64_t last_number() const;

 private:
  struct Item {
    NumberRange range;
    std::vector<std::function<bool(const std::string&)>> names;
  };

  std::vector<Item> items_;
};

}  // namespace warpglass
