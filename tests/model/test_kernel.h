// Hand-made traces, so that the model is tested without the emulator.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "model/simulator.h"
#include "trace/warp_recorder.h"

namespace warpglass {

using Settings = std::vector<std::string>;

inline constexpr Address kData = 0x7f0000000000;

// One execution of an instruction that carries events.
struct Execution {
  WarpRecorder& trace;
  const Instruction& instruction;
  uint64_t block;
  uint32_t warp;
  uint32_t turn;  // how many the warp has had before
};

// Every warp runs straight through the code, leaving out the instructions that `skips` names.
struct TestKernel {
  std::string code;
  std::function<void(const Execution&)> events;
  LaunchShape shape = {.block = {32}, .registers = 32};
  std::function<bool(uint64_t block, uint32_t warp, uint32_t index)> skips;
  std::vector<Address> awaited_words;
  bool has_control_bits = true;
  uint64_t stream = 0;
  std::vector<AddressRange> host_memory;
  uint32_t sms = 0;  // of its green context
};

void write_trace(const TestKernel& kernel, const Path& path);
std::unique_ptr<TraceFile> trace_of(const TestKernel& kernel);

// An H100 with round numbers, one clock, no refresh and free instruction fetch; then the settings.
GpuConfig test_gpu(const Settings& settings = {});

KernelTiming simulate(const TestKernel& kernel, const Settings& settings = {});

std::string repeated(const std::string& lines, int times);

// The cycles that one more copy of the kernel's code adds, once the pipeline is full.
double period(TestKernel kernel, const Settings& settings = {});
inline double period(const std::string& code, uint32_t warps = 1, const Settings& settings = {}) {
  return period({.code = code, .shape = {.block = {32 * warps}, .registers = 32}}, settings);
}

// Events for every access: lane l at base + turn * step + l * stride.
std::function<void(const Execution&)> accesses(Space space, Address base, int16_t stride, uint64_t step = 0);

}  // namespace warpglass
