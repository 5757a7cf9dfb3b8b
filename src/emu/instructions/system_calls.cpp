#include "emu/instructions/system_calls.h"

#include "base/error.h"
#include "launch/system_calls.h"

namespace warpglass::emu {

bool is_system_call(Address target) { return system_call_at(target).has_value(); }

SystemCaller::SystemCaller(Binder&, bool may_call) : may_call_(may_call) {}

bool SystemCaller::call(Warp&, LaneMask, Address target) const {
  if (!may_call_ || (target != 0 && !is_system_call(target))) return false;
  throw KernelError("it calls a function of the driver, such as assert or printf");
}

}  // namespace warpglass::emu
