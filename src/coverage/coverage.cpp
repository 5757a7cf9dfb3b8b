#include "coverage/coverage.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/thread_pool.h"
#include "coverage/form_census.h"
#include "emu/bind/kernel.h"
#include "emu/instructions/instruction_set.h"
#include "emu/instructions/system_calls.h"
#include "launch/cubin.h"
#include "launch/embedded_cubins.h"
#include "run/inputs.h"

namespace warpglass {
namespace {

using GapNames = std::set<std::string>;

struct KernelForms {
  std::string name;
  std::vector<uint32_t> forms;
  std::vector<std::string> external_functions;
};

// The gap's name, or nothing if the instruction is supported.
std::optional<std::string> note_gap(const Instruction& instruction, Coverage& coverage) {
  const std::optional<std::string> reason = emu::why_unsupported(instruction);
  if (!reason) return std::nullopt;
  coverage.gaps.try_emplace(instruction.opcode, Gap{*reason, !emu::refusal_of(instruction.mnemonic).empty()});
  return instruction.opcode;
}

void count_kernel(const std::string& name, const GapNames& gaps, Coverage& coverage) {
  bool refused = false;
  for (const std::string& gap_name : gaps) {
    Gap& gap = coverage.gaps[gap_name];
    if (gap.kernels++ == 0) gap.example = name;
    refused |= gap.refused;
  }
  ++(refused ? coverage.refused : gaps.empty() ? coverage.supported : coverage.lacking);
}

Coverage cover_snapshots(const Path& folder) {
  Coverage coverage;
  std::set<std::pair<std::string, size_t>> seen;
  for (const LaunchInput& input : find_inputs(folder)) {
    if (!input.is_snapshot()) throw InputError("{} is a trace, which needs no emulation", input.label);
    const Snapshot snapshot = input.load_without_memory();
    if (!seen.emplace(snapshot.header.kernel, std::hash<std::string>()(snapshot.listing)).second) continue;
    GapNames gaps;
    for (const Instruction& instruction : parse_listing(snapshot.listing, input.label).instructions) {
      if (const auto gap = note_gap(instruction, coverage)) gaps.insert(*gap);
    }
    count_kernel(snapshot.header.kernel, gaps, coverage);
  }
  return coverage;
}

std::vector<KernelForms> forms_of_kernels(const Cubin& cubin, FormCensus& census) {
  std::vector<KernelForms> kernels;
  for (const std::string& name : cubin.kernel_names()) {
    std::string code;
    for (const uint32_t section : cubin.code_sections(name)) code += cubin.elf().sections()[section].content;
    kernels.push_back({name, census.add(code), cubin.external_functions(name)});
  }
  return kernels;
}

Coverage cover_file(const Path& path, int threads) {
  const std::string source = path;
  const std::string file = read_file(path);
  // A file that is itself a cubin is read whole, so that damage to it is reported as such.
  const EmbeddedCode code = Cubin::matches(file) && Cubin(file, source).architecture() == 90
                                ? EmbeddedCode{{{file}}}
                                : find_embedded_code(file, source);
  FormCensus census;
  std::vector<std::vector<KernelForms>> modules(code.hopper.size());
  ThreadPool(threads).for_each(modules.size(), [&](size_t index, int) {
    modules[index] = forms_of_kernels(Cubin(code.hopper[index].unpack(source), source), census);
  });

  Coverage coverage = {.cubins_for_other_gpus = code.other_cubins, .ptx_modules = code.ptx_modules};
  std::vector<std::optional<std::string>> gap_of_form;
  for (const Instruction& example : census.disassemble_examples()) gap_of_form.push_back(note_gap(example, coverage));
  for (const std::vector<KernelForms>& kernels : modules) {
    for (const KernelForms& kernel : kernels) {
      GapNames gaps;
      for (const uint32_t form : kernel.forms) {
        if (gap_of_form[form]) gaps.insert(*gap_of_form[form]);
      }
      for (const std::string& function : kernel.external_functions) {
        if (!emu::supports_system_call(function))
          gaps.insert(coverage.gaps.try_emplace(function + "()", Gap{"unknown function"}).first->first);
      }
      count_kernel(kernel.name, gaps, coverage);
    }
  }
  return coverage;
}

}  // namespace

Coverage measure_coverage(const Path& input, int threads) {
  std::error_code ignored;
  return std::filesystem::is_directory(input, ignored) ? cover_snapshots(input) : cover_file(input, threads);
}

}  // namespace warpglass
