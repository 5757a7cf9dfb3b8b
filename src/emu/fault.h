#pragma once

#include "base/error.h"

namespace warpglass::emu {

// What a GPU would make of a kernel's failure.
enum class Fault : uint8_t { none, stray_address, misaligned_address, stray_jump, assertion, trap, hang };

// A failure that is the kernel's own. A plain KernelError is a limit of the emulator.
class KernelFault : public KernelError {
 public:
  template <class... Args>
  KernelFault(Fault fault, fmt::format_string<Args...> format, Args&&... args)
      : KernelError(format, std::forward<Args>(args)...), fault_(fault) {}

  static Fault of(const std::exception& error) {
    const auto* const known = dynamic_cast<const KernelFault*>(&error);
    return known != nullptr ? known->fault_ : Fault::none;
  }

 private:
  Fault fault_;
};

}  // namespace warpglass::emu
