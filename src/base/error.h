#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace warpglass {

// Bad input or usage: the command stops with exit status 2.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// One kernel cannot run to its end. The others still do, and the command exits with status 1.
class KernelError : public std::runtime_error {
 public:
  template <class... Args>
  explicit KernelError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace warpglass
