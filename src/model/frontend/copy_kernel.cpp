#include "model/frontend/copy_kernel.h"

#include "trace/trace_writer.h"
#include "workload/transfers.h"

namespace warpglass {
namespace {

constexpr uint32_t kThreadBytes = 16;
constexpr uint32_t kWarpBytes = kWarpLanes * kThreadBytes;
constexpr uint32_t kBlockWarps = 8;

enum Line : uint32_t { kThreadIndex, kAddresses, kLoad, kStore, kExit };

Program copy_program() {
  const std::pair<const char*, ControlBits> lines[] = {
      {"S2R R0, SR_TID.X", {.write_scoreboard = 0}},
      {"IMAD.WIDE R2, R0, 0x10, c[0x0][0x210]", {.stall = 6, .wait_mask = 1}},
      {"LDG.E.128 R4, [R2]", {.write_scoreboard = 1}},
      {"STG.E.128 [R2], R4", {.wait_mask = 2}},
      {"EXIT", {}}};
  Program program;
  for (const auto& [text, control] : lines) {
    program.instructions.push_back(
        parse_instruction(program.instructions.size() * kInstructionBytes, text, {0, control.encode()}));
  }
  return program;
}

// Gives each piece of a row to the next warp.
class CopyRecorder {
 public:
  explicit CopyRecorder(const Path& path) : writer_(path) {}

  void add_piece(std::optional<Address> from, Address to, uint64_t bytes) {
    const LaneMask lanes = kAllLanes >> (kWarpLanes - divide_up<uint64_t>(bytes, kThreadBytes));
    WarpRecorder& warp = next_warp();
    const auto access = [&](Line line, Address address) {
      step(warp, line, lanes);
      warp.add_strided_access(Space::global, lanes, address / kThreadBytes * kThreadBytes, kThreadBytes);
    };
    step(warp, kThreadIndex, lanes);
    step(warp, kAddresses, lanes);
    if (from) access(kLoad, *from);
    access(kStore, to);
    step(warp, kExit, lanes);
  }

  void commit() {
    while (warps_ == 0 || warps_ % kBlockWarps != 0) step(next_warp(), kExit, kAllLanes);
    end_block();
    const LaunchShape shape = {
        .grid = {static_cast<uint32_t>(warps_ / kBlockWarps)}, .block = {kBlockWarps * kWarpLanes}, .registers = 16};
    writer_.commit({{.kernel = "copy", .shape = shape}, program_});
  }

 private:
  void step(WarpRecorder& warp, Line line, LaneMask lanes) const {
    warp.step(line, step_words_of(program_.instructions[line]), lanes, lanes);
  }

  WarpRecorder& next_warp() {
    if (warps_ % kBlockWarps == 0) {
      if (warps_ != 0) end_block();
      block_.start(warps_ / kBlockWarps, kBlockWarps);
    }
    return block_.warp(warps_++ % kBlockWarps);
  }

  void end_block() {
    block_.finish();
    writer_.append(block_);
  }

  const Program program_ = copy_program();
  TraceWriter writer_;
  BlockRecorder block_;
  uint64_t warps_ = 0;
};

}  // namespace

std::unique_ptr<TraceFile> trace_of_copy_kernel(const std::vector<Transfer>& transfers) {
  const TemporaryFolder folder;
  const Path path = folder.path() / "trace";
  CopyRecorder recorder(path);
  for (const Transfer& transfer : transfers) {
    for (uint64_t row = 0; row < transfer.rows * transfer.slices; ++row) {
      for (uint64_t done = 0; done < transfer.row_bytes; done += kWarpBytes) {
        std::optional<Address> from;
        if (transfer.source) from = row_address(transfer, *transfer.source, row) + done;
        recorder.add_piece(from, row_address(transfer, transfer.destination, row) + done,
                           std::min<uint64_t>(transfer.row_bytes - done, kWarpBytes));
      }
    }
  }
  recorder.commit();
  return std::make_unique<TraceFile>(path);
}

}  // namespace warpglass
