#include "run/advice/trace_edit.h"

#include "base/thread_pool.h"
#include "trace/trace_writer.h"

namespace warpglass::advice {
namespace {

template <class... Events>
bool copy_one_of(Payload& payload, WarpRecorder& out) {
  const auto copy = [&](const auto& event) {
    if (event) out.add(*event);
    return event.has_value();
  };
  return (copy(payload.take<Events>()) || ...);
}

}  // namespace

void copy_access(const Access& access, WarpRecorder& out) {
  if (access.is_strided())
    return out.add_strided_access(access.space(), access.lanes(), access.base(), static_cast<int16_t>(access.stride()));
  LaneAddresses addresses = {};
  for_each_bit(access.lanes(), [&](int lane) { addresses[lane] = access.address(lane); });
  out.add_access(access.space(), access.lanes(), addresses);
}

void copy_events(Payload payload, WarpRecorder& out) {
  do {
    while (const std::optional<Access> access = payload.take_access()) copy_access(*access, out);
  } while (copy_one_of<BarrierArrival, MbarrierEvent, StoreWait, BulkTransfer, BulkRows, Sleep>(payload, out));
}

void Step::copy(WarpRecorder& out) const {
  begin(out);
  if (payload.next_kind() != EventKind::none) copy_events(payload, out);
  out.end_page_if_full();
}

// What one thread reads from and writes to.
class TraceEditor::Workspace {
 public:
  Workspace(const TraceFile& trace, uint32_t new_warps) : trace_(trace), new_warps_(new_warps) {
    for (const Instruction& instruction : trace.info().program.instructions)
      words_.push_back(step_words_of(instruction));
  }

  template <class Visit>
  void read(uint64_t block, const Visit& visit) {
    const std::vector<Instruction>& instructions = trace_.info().program.instructions;
    reader_.open(trace_, block);
    for (uint32_t warp = 0; warp < trace_.info().header.shape.warps_per_block(); ++warp) {
      for (WarpReader steps(reader_, warp); steps.advance();) {
        const uint32_t index = steps.index();
        const auto [executing, payload] = steps.take(words_[index]);
        visit(Step{instructions[index], index, words_[index], warp, steps.active(), executing, payload});
      }
    }
  }

  std::span<BlockRecorder> start_blocks(uint64_t first, uint32_t count = 1) {
    blocks.resize(count);
    for (uint32_t each = 0; each < count; ++each) blocks[each].start(first + each, new_warps_);
    return blocks;
  }

  std::vector<BlockRecorder> blocks;

 private:
  const TraceFile& trace_;
  uint32_t new_warps_;
  std::vector<uint8_t> words_;
  BlockReader reader_;
};

std::unique_ptr<TraceFile> TraceEditor::write(const LaunchShape& shape, uint64_t jobs,
                                              const std::function<void(uint64_t, Workspace&)>& work) const {
  const TemporaryFolder folder;
  const Path path = folder.path() / "experiment";
  TraceWriter writer(path);
  std::mutex writing;
  std::vector<std::optional<Workspace>> workspaces(threads_);
  ThreadPool(threads_).for_each(jobs, [&](size_t job, int thread) {
    if (!workspaces[thread]) workspaces[thread].emplace(trace_, shape.warps_per_block());
    work(job, *workspaces[thread]);
    for (BlockRecorder& block : workspaces[thread]->blocks) {
      block.finish();
      const std::lock_guard lock(writing);
      writer.append(block);
    }
  });
  TraceInfo info = trace_.info();
  info.header.shape = shape;
  writer.commit(info);
  return std::make_unique<TraceFile>(path);
}

std::unique_ptr<TraceFile> TraceEditor::edit_steps(const BlockEditors& editors) const {
  const LaunchShape& shape = trace_.info().header.shape;
  return write(shape, shape.grid.count(), [&](uint64_t block, Workspace& space) {
    BlockRecorder& out = space.start_blocks(block)[0];
    const StepEditor edit = editors(block);
    space.read(block, [&](const Step& step) {
      edit(step, out.warp(step.warp));
      out.warp(step.warp).end_page_if_full();
    });
  });
}

std::unique_ptr<TraceFile> TraceEditor::share_out_loop(uint32_t head, uint32_t tail, uint32_t pieces) const {
  LaunchShape shape = trace_.info().header.shape;
  const uint64_t blocks = shape.grid.count();
  shape.grid = {static_cast<uint32_t>(blocks * pieces)};
  return write(shape, blocks, [&](uint64_t block, Workspace& space) {
    const std::span<BlockRecorder> outs = space.start_blocks(block * pieces, pieces);
    std::array<uint64_t, kWarpLanes> turns = {};
    space.read(block, [&](const Step& step) {
      const uint32_t offset = step.instruction.offset;
      turns[step.warp] += offset == head ? 1 : 0;
      if (offset >= head && offset <= tail) return step.copy(outs[(turns[step.warp] - 1) % pieces].warp(step.warp));
      for (BlockRecorder& out : outs) step.copy(out.warp(step.warp));
    });
  });
}

LaunchShape regrouped(LaunchShape shape, uint32_t warps_per_block) {
  const uint32_t before = shape.warps_per_block();
  shape.grid = {static_cast<uint32_t>(divide_up<uint64_t>(shape.grid.count() * before, warps_per_block))};
  shape.block = {warps_per_block * kWarpLanes};
  shape.dynamic_shared_bytes = shape.shared_bytes() * warps_per_block / before;
  shape.static_shared_bytes = 0;
  return shape;
}

std::unique_ptr<TraceFile> TraceEditor::regroup(uint32_t warps_per_block) const {
  const LaunchShape& shape = trace_.info().header.shape;
  const uint32_t before = shape.warps_per_block();
  const uint32_t merged = std::max(1U, warps_per_block / before), pieces = std::max(1U, before / warps_per_block);
  const uint64_t blocks = shape.grid.count();
  return write(regrouped(shape, warps_per_block), divide_up<uint64_t>(blocks, merged),
               [&](uint64_t job, Workspace& space) {
                 const std::span<BlockRecorder> outs = space.start_blocks(job * pieces, pieces);
                 for (uint32_t part = 0; part < merged && job * merged + part < blocks; ++part) {
                   space.read(job * merged + part, [&](const Step& step) {
                     const uint32_t warp = part * before + step.warp;
                     step.copy(outs[warp / warps_per_block].warp(warp % warps_per_block));
                   });
                 }
               });
}

std::unique_ptr<TraceFile> TraceEditor::first_clusters(uint64_t clusters) const {
  const LaunchShape& whole = trace_.info().header.shape;
  const uint32_t size = whole.blocks_per_cluster();
  LaunchShape shape = whole;
  shape.grid = {static_cast<uint32_t>(clusters * size)};
  if (shape.cluster) shape.cluster = {size};
  return write(shape, shape.grid.count(), [&](uint64_t block, Workspace& space) {
    BlockRecorder& out = space.start_blocks(block)[0];
    space.read(whole.block_index(block / size, block % size),
               [&](const Step& step) { step.copy(out.warp(step.warp)); });
  });
}

}  // namespace warpglass::advice
