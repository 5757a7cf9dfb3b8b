#include "check/wgmma_registers.h"

#include <algorithm>

namespace warpglass::check {

std::vector<RegisterUse> wgmma_register_uses(const emu::Kernel& kernel) {
  const std::vector<Instruction>& code = kernel.program().instructions;
  if (std::ranges::count(code, OpClass::wgmma, &Instruction::op_class) == 0) return {};
  const auto set_of = [&](const emu::Places& places) {
    RegisterSet set;
    places.for_each([&](uint32_t place) {
      if (place >= kernel.first_register_slot() && place < set.size()) set.set(place);
    });
    return set;
  };
  std::vector<RegisterUse> uses;
  RegisterSet of_wgmma;
  for (size_t index = 0; index < code.size(); ++index) {
    const emu::Facts& facts = kernel.facts()[index];
    const RegisterUse& use = uses.emplace_back(RegisterUse{
        set_of(facts.values) | set_of(facts.steering), set_of(facts.results), code[index].op_class == OpClass::wgmma});
    if (use.is_any) of_wgmma |= use.read | use.written;
  }
  for (RegisterUse& use : uses) use.is_any |= ((use.read | use.written) & of_wgmma).any();
  return uses;
}

void WgmmaRegisters::start() {
  in_flight_.clear();
  writers_.clear();
  lacks_first_fence_ = true;
  accumulators_ = operands_ = unfenced_ = {};
}

void WgmmaRegisters::execute(const AccessRecord& instruction, const Site& site) {
  if (site.async == AsyncKind::wgmma) return issue(instruction, site.ends_group);
  if (site.sync == SyncKind::wait_for_wgmma) return wait(site.groups_left);
  if (site.sync == SyncKind::wgmma_fence) {
    lacks_first_fence_ = false;
    unfenced_ = {};
    writers_.clear();
  }
  const RegisterUse& use = uses_[instruction.instruction];
  if (!use.is_any) return;
  if (!in_flight_.empty()) check(instruction, use.read, use.written);
  if ((use.written & ~unfenced_).none()) return;
  unfenced_ |= use.written;
  writers_.push_back(instruction);
  writers_.back().writes = true;
}

void WgmmaRegisters::check(const AccessRecord& instruction, const RegisterSet& read, const RegisterSet& written) {
  if (((read | written) & accumulators_).none() && (written & operands_).none()) return;
  for (auto [wgmma, group] : in_flight_) {
    const RegisterUse& owned = uses_[wgmma.instruction];
    AccessRecord user = instruction;
    user.writes = (written & (owned.read | owned.written)).any();
    wgmma.writes = ((read | written) & owned.written).any();
    if (user.writes || wgmma.writes) log_.add({Hazard::wgmma_registers, wgmma, user});
  }
}

// One WGMMA may accumulate onto the result of another.
void WgmmaRegisters::issue(const AccessRecord& wgmma, bool ends_group) {
  const RegisterUse& use = uses_[wgmma.instruction];
  check(wgmma, use.read & ~use.written, {});
  if (std::exchange(lacks_first_fence_, false)) log_.add({Hazard::first_wgmma_fence, std::nullopt, wgmma});
  for (const AccessRecord& writer :
       ((use.read | use.written) & unfenced_).any() ? std::span(writers_) : std::span<AccessRecord>()) {
    if ((uses_[writer.instruction].written & (use.read | use.written)).any())
      log_.add({Hazard::wgmma_fence, writer, wgmma});
  }
  std::erase_if(in_flight_, [&](const InFlight& earlier) { return earlier.wgmma.instruction == wgmma.instruction; });
  in_flight_.push_back({wgmma, closed_groups_});
  accumulators_ |= use.written;
  operands_ |= use.read;
  closed_groups_ += ends_group ? 1 : 0;
}

void WgmmaRegisters::wait(uint32_t groups_left) {
  std::erase_if(in_flight_, [&](const InFlight& one) { return one.group + groups_left < closed_groups_; });
  accumulators_ = operands_ = {};
  for (const InFlight& one : in_flight_) {
    accumulators_ |= uses_[one.wgmma.instruction].written;
    operands_ |= uses_[one.wgmma.instruction].read;
  }
}

}  // namespace warpglass::check
