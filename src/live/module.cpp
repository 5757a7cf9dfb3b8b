#include "live/module.h"

#include <algorithm>

namespace warpglass::live {

LiveModule::LiveModule(MemorySpace& memory, std::string cubin, std::string source)
    : memory_(memory), cubin_(std::move(cubin), std::move(source)) {
  for (const uint32_t index : cubin_.variable_sections()) {
    const ElfSection& section = cubin_.elf().sections()[index];
    const LiveAllocation allocation = memory.allocate(section.bytes, Residence::managed);
    // A small one may lie where another was.
    std::fill_n(allocation.content, std::min<uint64_t>(allocation.bytes, 2 << 20), 0);
    sections_[index] = allocation.address;
    if (section.name.starts_with(".nv.constant")) constants_ = {allocation.address, allocation.bytes};
  }
  for (const auto& [index, address] : sections_)
    std::ranges::copy(cubin_.link_variables(index, sections_), reinterpret_cast<char*>(address));
}

LiveModule::~LiveModule() {
  for (const auto& [index, address] : sections_) memory_.release(address);
}

std::optional<AddressRange> LiveModule::variable(std::string_view name) const {
  for (const ElfSymbol& symbol : cubin_.elf().symbols()) {
    if (symbol.name == name && !symbol.is_section && sections_.contains(symbol.section))
      return AddressRange{sections_.at(symbol.section) + symbol.value, symbol.bytes};
  }
  return std::nullopt;
}

LiveModule::Code LiveModule::code_of(const KernelInfo& kernel, int threads) {
  const std::lock_guard lock(mutex_);
  auto known = kernels_.find(kernel.name);
  if (known == kernels_.end()) {
    LinkedKernel linked = cubin_.link_in(sections_, kernel.name);
    std::string listing = listings_.listing_of(linked.code, [&] {
      std::vector<std::string> others;
      for (const std::string& name : cubin_.kernel_names()) {
        if (name != kernel.name && !kernels_.contains(name) && std::ssize(others) < threads - 1)
          others.push_back(cubin_.link_in(sections_, name).code);
      }
      return others;
    });
    Program program = parse_listing(listing, kernel.name);
    Disassembled code = {snapshot_of(kernel, std::move(linked), std::move(listing)), std::move(program),
                         std::ranges::any_of(cubin_.code_sections(kernel.name), [&](uint32_t section) {
                           return cubin_.elf().sections()[section].name.starts_with(".text.__cudaCDP");
                         })};
    known = kernels_.emplace(kernel.name, std::move(code)).first;
  }
  Code code = {known->second.launch, known->second.program, known->second.launches_kernels};
  if (const auto bank = code.launch.constant_banks.find(kConstantVariablesBank);
      bank != code.launch.constant_banks.end())
    bank->second.assign(reinterpret_cast<const char*>(constants_.address), constants_.bytes);
  return code;
}

}  // namespace warpglass::live
