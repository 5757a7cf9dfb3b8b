// Calls from a kernel to the driver's own functions.
#pragma once

#include "emu/bind/binder.h"

namespace warpglass::emu {

bool is_system_call(Address target);
bool supports_system_call(std::string_view name);

class SystemCaller {
 public:
  // Takes the registers of the calling convention, if the instruction may reach the driver.
  SystemCaller(Binder& binder, bool may_call);

  // False if `target` is the kernel's own code.
  bool call(Warp& warp, LaneMask lanes, Address target) const;

 private:
  bool may_call_;
  SourceRegisters arguments_;
  ResultRegisters result_;
};

}  // namespace warpglass::emu
