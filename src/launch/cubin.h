#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "launch/elf_file.h"
#include "launch/snapshot.h"

namespace warpglass {

struct KernelParameter {
  uint32_t offset = 0;  // from the first parameter
  uint32_t bytes = 0;
};

// What a cubin says of one kernel.
struct KernelInfo {
  std::string name;  // mangled
  uint32_t registers = 0;
  uint32_t local_bytes = 0;
  uint32_t static_shared_bytes = 0;  // without the 1 KiB that the driver reserves
  std::optional<Dim3> required_block;
  std::optional<Dim3> required_cluster;
  std::vector<KernelParameter> parameters;
  uint32_t parameter_bytes = 0;
  uint32_t most_threads = 0;  // of a block, from __launch_bounds__; 0 if there are none
};

// A __constant__ variable. The host may have changed it since the module was loaded.
struct ConstantVariable {
  std::string name;
  int bank = 0;
  uint32_t offset = 0;
  uint32_t bytes = 0;
};

// The address of a __device__ variable in a live process, or nothing if the driver does not tell.
using FindVariable = std::function<std::optional<Address>(const std::string& name)>;

// A kernel at offset 0 and the functions that it calls after it, with every address filled in.
struct LinkedKernel {
  std::string code;                           // for disassemble()
  std::map<int, std::string> constant_banks;  // all but bank 0, with their initial values
  std::vector<ConstantVariable> constant_variables;
  std::vector<AddressRange> live_variables;  // those that FindVariable placed
  std::optional<Region> own_variables;       // the others, with their initial values, at kOwnVariablesAddress
  std::vector<SourceLine> source_lines;
};

// Where the sections that hold a module's variables lie in a running program, by their index.
using SectionAddresses = std::map<uint32_t, Address>;

// Far from where Linux and the driver put memory.
inline constexpr Address kOwnVariablesAddress = 0x4000'0000'0000;

// From the fields of the ELF header: 90 for sm_90 and sm_90a.
constexpr int cubin_architecture(uint8_t abi_version, uint32_t flags) {
  return (abi_version >= 8 ? flags >> 8 : flags) & 0xff;
}

// A compiled module. Opening one reads only its tables. Errors are InputErrors that start with `source`.
class Cubin {
 public:
  Cubin(std::string image, std::string source);
  Cubin(const Cubin&) = delete;
  Cubin& operator=(const Cubin&) = delete;

  static bool matches(std::string_view image);

  const ElfFile& elf() const { return elf_; }
  int architecture() const { return cubin_architecture(elf_.abi_version(), elf_.flags()); }
  std::vector<std::string> kernel_names() const;
  bool has_kernel(std::string_view name) const { return kernels_.contains(name); }
  KernelInfo info(std::string_view kernel) const;

  // The text sections of the kernel and of every function that it names, the kernel's first.
  std::vector<uint32_t> code_sections(std::string_view kernel) const;

  // What the kernel needs from the driver, such as vprintf.
  std::vector<std::string> external_functions(std::string_view kernel) const;

  LinkedKernel link(std::string_view kernel, const FindVariable& find_variable = {}) const;

  // The compute capability of the PTX that it was made from.
  int virtual_architecture() const;
  // The sections of __device__ and __constant__ variables.
  std::vector<uint32_t> variable_sections() const;
  // For a module that is loaded whole: a section's content at first, and a kernel that uses the variables in place.
  std::string link_variables(uint32_t section, const SectionAddresses& sections) const;
  LinkedKernel link_in(const SectionAddresses& sections, std::string_view kernel) const;

 private:
  uint32_t symbol_of(std::string_view kernel) const;

  std::string image_;
  ElfFile elf_;
  std::map<std::string_view, uint32_t> kernels_;
};

// Removes the banks that no instruction of `listing` reads.
void drop_unused_banks(std::map<int, std::string>& constant_banks, std::string_view listing);

// A launch of a linked kernel, as below.
Snapshot snapshot_of(const KernelInfo& info, LinkedKernel linked, std::string listing);

// A launch of `kernel` with its code, constants and variables. The caller adds the grid, the block, the dynamic shared
// memory, the values of the parameters (zeros here) and the regions that they point to.
Snapshot snapshot_of(const Cubin& cubin, std::string_view kernel, const FindVariable& find_variable = {});

}  // namespace warpglass
