#include "report/dump.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/gpu_arguments.h"
#include "run/launch_filter.h"
#include "run/trace_cache.h"

namespace warpglass::cli {
namespace {

uint64_t parse_block(const std::string& text, Dim3 grid) {
  std::vector<uint64_t> numbers;
  for (const std::string_view piece : split(text.empty() ? std::string_view("0") : std::string_view(text), ','))
    numbers.push_back(parse_integer(piece).value_or(-1));
  if (numbers.size() == 1 && numbers[0] < grid.count()) return numbers[0];
  if (numbers.size() == 2) numbers.push_back(0);
  if (numbers.size() != 3 || numbers[0] >= grid.x || numbers[1] >= grid.y || numbers[2] >= grid.z) {
    throw InputError("--block '{}' is not a block of the grid {}", printable(text), to_string(grid));
  }
  return grid.index_of(
      {static_cast<uint32_t>(numbers[0]), static_cast<uint32_t>(numbers[1]), static_cast<uint32_t>(numbers[2])});
}

class Dump : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("INPUT", input_, "A snapshot, a capture or folder of them, a trace, or Accel-Sim files");
    arguments.launch_filter(kernels_);
    arguments.flag("--list", list_, "Only list the launches' indices and paths");
    arguments.flag("--code", code_, "Also list the instructions with their control bits");
    arguments.option("--block", "N|X,Y,Z", block_, "Also list what this block executed");
    arguments.number("--warp", warp_, 0, 31, "Only this warp of the block (default block: 0)");
    gpu_.declare(arguments);
  }

  ExitStatus run() override {
    const std::vector<LaunchInput> inputs = find_inputs(input_);
    for (const size_t index : choose_launches(inputs, kernels_)) {
      const LaunchInput& input = inputs[index];
      fmt::print("launch={} path={}\n", index, printable(input.label));
      if (list_) continue;
      const LaunchHeader header = input.load_header();
      dump_header(stdout, header);
      if (input.is_snapshot()) dump_snapshot(input);
      if (!block_.empty() || warp_ >= 0 || (code_ && !input.is_snapshot())) dump_trace(input, header.shape);
    }
    return ExitStatus::done;
  }

 private:
  void dump_snapshot(const LaunchInput& input) const {
    const Snapshot snapshot = input.load_without_memory();
    const auto* const parameters = reinterpret_cast<const uint8_t*>(snapshot.parameters.data());
    fmt::print("parameters={:02x}\n", fmt::join(parameters, parameters + snapshot.parameters.size(), ""));
    for (const auto& [bank, bytes] : snapshot.constant_banks)
      fmt::print("constant_bank={} bytes={}\n", bank, bytes.size());
    for (const Region& region : snapshot.regions)
      fmt::print("region={:#x} bytes={} written={}\n", region.address, region.bytes, region.written);
    if (code_) dump_code(stdout, parse_listing(snapshot.listing, input.label));
  }

  void dump_trace(const LaunchInput& input, const LaunchShape& shape) const {
    const uint64_t block = parse_block(block_, shape.grid);
    if (warp_ >= shape.warps_per_block())
      throw InputError("--warp is {}, but a block has {} warps", warp_, shape.warps_per_block());
    const std::unique_ptr<TraceFile> trace = TraceCache().trace_of(input, gpu_.load(), 1, nullptr);
    fmt::print("warp_instructions={}\n", trace->info().warp_instructions);
    if (code_ && !input.is_snapshot()) dump_code(stdout, trace->info().program);
    for (uint32_t warp = 0; warp < shape.warps_per_block(); ++warp) {
      if (warp_ >= 0 ? warp == warp_ : !block_.empty()) dump_warp(stdout, *trace, block, warp);
    }
  }

  std::string input_;
  std::string kernels_;
  std::string block_;
  int64_t warp_ = -1;
  bool list_ = false;
  bool code_ = false;
  GpuArguments gpu_;
};

const bool dump_registered = register_command<Dump>("dump");

}  // namespace
}  // namespace warpglass::cli
