// Small kernel files written inside a test, and what import makes of them.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "accelsim/native/import.h"
#include "base/text.h"
#include "support/errors.h"
#include "trace/trace_reader.h"

namespace warpglass::accelsim {

// The records of each warp of each block, one a line.
using Blocks = std::vector<std::vector<std::string>>;

struct MadeUpKernel {
  Blocks blocks;
  std::string version = "6";
  int cluster = 1;
  std::string more_header;

  std::string text() const {
    std::string text = fmt::format(
        "-kernel name = k\n-grid dim = ({},1,1)\n-block dim = ({},1,1)\n-shmem = 4096\n-nregs = 32\n"
        "-binary version = 90\n-shmem base_addr = 0x00007f1000000000\n-local mem base_addr = 0x00007f0f00000000\n"
        "-accelsim tracer version = {}\n{}\n#traces format = ...\n",
        blocks.size(), 32 * blocks[0].size(), version, more_header);
    for (size_t block = 0; block < blocks.size(); ++block) {
      text += fmt::format(
          "#BEGIN_TB\nthread block = {0},0,0\ncluster id = {1},0,0\ncluster cta = {2},0,0\ncluster rank = {2}\n", block,
          block / cluster, block % cluster);
      for (size_t warp = 0; warp < blocks[block].size(); ++warp) {
        const std::string_view records = trim(blocks[block][warp]);
        text += fmt::format("warp = {}\ninsts = {}\n{}\n", warp, split(records, '\n').size(), records);
      }
      text += "#END_TB\n";
    }
    return text;
  }
};

// One executed instruction's events, in words.
inline std::string describe_events(Payload payload) {
  std::vector<std::string> words;
  while (payload.next_kind() != EventKind::none) {
    if (const auto access = payload.take_access()) {
      const LaneMask lanes = access->lanes();
      words.push_back(fmt::format("{} {:x} {:#x}..{:#x}", name_of(access->space()), lanes,
                                  access->address(std::countr_zero(lanes)),
                                  access->address(std::bit_width(lanes) - 1)));
    } else if (const auto arrival = payload.take<BarrierArrival>()) {
      words.push_back(fmt::format("barrier {} of {}", arrival->id, arrival->threads));
    } else if (const auto event = payload.take<MbarrierEvent>()) {
      const char* const actions[] = {"init", "update", "wait", "parity", "pending"};
      words.push_back(fmt::format("{} {:#x} {} {}", actions[static_cast<int>(event->action)], event->address,
                                  event->count, event->bytes));
    } else if (const auto bulk = payload.take<BulkTransfer>()) {
      const char* const directions[] = {"load", "store", "reduce", "prefetch", "copy"};
      words.push_back(fmt::format("{} {} on {:#x} to {:#x}", directions[static_cast<int>(bulk->direction)], bulk->bytes,
                                  bulk->barrier, bulk->multicast));
    } else if (const auto rows = payload.take<BulkRows>()) {
      words.push_back(fmt::format("{} x {} from {:#x} by {}", rows->rows, rows->row_bytes, rows->first, rows->stride));
    } else {
      words.push_back(fmt::format("sleep {}", payload.take<Sleep>().value().nanoseconds));
    }
  }
  return fmt::format("{}", fmt::join(words, "; "));
}

struct Imported {
  explicit Imported(const MadeUpKernel& kernel) {
    write_file(folder.path() / "kernel-1.traceg", kernel.text());
    read(folder.path() / "kernel-1.traceg");
  }
  explicit Imported(const Path& kernel_file) { read(kernel_file); }

  void read(const Path& kernel_file) {
    notes = import_kernel({kernel_file}, native);
    const TraceFile trace(native);
    info = trace.info();
    BlockReader block;
    for (uint64_t index = 0; index < info.header.shape.grid.count(); ++index) {
      block.open(trace, index);
      for (uint32_t warp = 0; warp < info.header.shape.warps_per_block(); ++warp) {
        for (WarpReader reader(block, warp); reader.advance();) {
          texts.push_back(info.program.instructions[reader.index()].text);
          events.push_back(describe_events(reader.take().payload));
        }
      }
    }
  }

  TemporaryFolder folder;
  Path native = folder.path() / "native";
  TraceInfo info;
  std::vector<std::string> notes;
  std::vector<std::string> texts;  // by executed instruction, warp after warp
  std::vector<std::string> events;
};

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

}  // namespace warpglass::accelsim
