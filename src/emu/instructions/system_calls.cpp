#include "emu/instructions/system_calls.h"

#include <cstring>

#include "base/text.h"
#include "emu/fault.h"
#include "emu/instructions/device_printf.h"
#include "emu/memory/device_heap.h"
#include "emu/memory/warp_access.h"
#include "emu/monitor.h"
#include "launch/system_calls.h"

namespace warpglass::emu {
namespace {

constexpr int kArgumentRegisters = 8;
constexpr size_t kMostTextBytes = 1 << 16;

// One thread's view of generic addresses. The driver's code is not traced, and so neither are these reads.
struct CallerMemory {
  Warp& warp;
  int lane;

  char byte_at(Address address) const {
    const auto offset = static_cast<uint32_t>(address);
    const Space space = space_of_generic(address);
    if (space == Space::local) {
      warp.local.reach(offset, uint64_t{offset} + 1);
      warp.local.check(offset, 1);
      return *warp.local.at(lane, offset);
    }
    if (space != Space::global)
      return *warp.cluster->block_at(offset >> kRankShift).shared.read(offset & kSharedOffsetMask, 1);
    char byte = 0;
    warp.cluster->global.for_each_piece(address, 1, {.loads = true},
                                        [&](const char* at, uint64_t, uint64_t) { byte = *at; });
    return byte;
  }

  uint64_t number_at(Address address, uint32_t bytes) const {
    uint64_t value = 0;
    while (bytes-- > 0) value = value << 8 | static_cast<uint8_t>(byte_at(address + bytes));
    return value;
  }

  std::string text_at(Address address) const {
    if (address == 0) return "(null)";
    std::string text;
    for (char letter = 0; text.size() < kMostTextBytes && (letter = byte_at(address + text.size())) != 0;)
      text += letter;
    return text;
  }
};

}  // namespace

bool is_system_call(Address target) { return system_call_at(target).has_value(); }

bool supports_system_call(std::string_view name) { return system_call_address(name) != 0; }

// Arguments are in R4 and up, and the result goes to R4, or to R4 and R5.
SystemCaller::SystemCaller(Binder& binder, bool may_call) : may_call_(may_call) {
  if (!may_call) return;
  binder.insert(0, "R4");
  binder.insert(0, "R4");
  arguments_ = binder.source_registers(kArgumentRegisters);
  result_ = binder.result_registers(2);
}

bool SystemCaller::call(Warp& warp, LaneMask lanes, Address target) const {
  if (!may_call_ || (target != 0 && !is_system_call(target))) return false;
  if (target == 0) throw KernelError("it calls a function outside its module, as a launch from the device does");
  const std::string_view name = *system_call_at(target);
  warp.cluster->launch.calls_driver = true;
  for_each_bit(lanes, [&](int lane) {
    const CallerMemory memory = {warp, lane};
    const auto pair = [&](int first) {
      return arguments_.at(warp, first)[lane] | uint64_t{arguments_.at(warp, first + 1)[lane]} << 32;
    };
    if (name == "free") return free_on_heap(warp.cluster->global, pair(0));
    if (name == "malloc") {
      const Address pointer = allocate_on_heap(warp.cluster->global, pair(0));
      if (warp.cluster->monitor && pointer != 0) warp.cluster->monitor->allocate({pointer, pair(0)});
      result_.at(warp, 0)[lane] = static_cast<uint32_t>(pointer);
      result_.at(warp, 1)[lane] = pointer >> 32;
      return;
    }
    if (name == "__assertfail") {
      throw KernelFault(Fault::assertion, "{}:{}: {}: assertion `{}` failed in lane {}",
                        printable(memory.text_at(pair(2))), arguments_.at(warp, 4)[lane],
                        printable(memory.text_at(pair(6))), printable(memory.text_at(pair(0))), lane);
    }
    const Printed printed =
        format_like_device(memory.text_at(pair(0)),
                           {[&](uint32_t offset, uint32_t bytes) { return memory.number_at(pair(2) + offset, bytes); },
                            [&](Address address) { return memory.text_at(address); }});
    warp.cluster->launch.printed.add(warp.block->index, printed.text);
    result_.at(warp, 0)[lane] = printed.arguments;
  });
  return true;
}

}  // namespace warpglass::emu
