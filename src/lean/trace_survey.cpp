#include "lean/trace_survey.h"

#include <algorithm>
#include <set>

#include "base/thread_pool.h"
#include "emu/machine/launch.h"
#include "lean/line_set.h"

namespace warpglass {
namespace {

constexpr size_t kMostRuns = 12;
constexpr uint32_t kTensorMapBytes = 64;
constexpr uint32_t kSharedBanks = 32;

// One thread's share of the blocks.
struct Surveyor {
  // How an instruction's lanes last lay around their base, which seldom changes.
  struct Layout {
    AccessLayout lanes;
    uint32_t alignment = 0;
    uint32_t requests = 0;
    std::vector<int64_t> lines;  // from the base's
  };

  explicit Surveyor(const Program& program)
      : program(program), executions(program.instructions.size()), layouts(2 * program.instructions.size()) {}

  void add_block(const TraceFile& trace, uint64_t index) {
    block.open(trace, index);
    for (uint32_t number = 0; number < trace.info().header.shape.warps_per_block(); ++number) {
      for (WarpReader warp(block, number); warp.advance();) {
        WarpReader::Step step = warp.take();
        executions[warp.index()] += step.executing != 0 ? 1 : 0;
        while (add_event(warp.index(), step.payload)) {
        }
      }
    }
  }

  bool add_event(uint32_t instruction, Payload& payload) {
    if (payload.next_kind() == EventKind::none) return false;
    if (const auto access = payload.take_access()) {
      add_access(instruction, *access);
    } else if (const auto bulk = payload.take<BulkTransfer>()) {
      direction = bulk->direction;
      has_atomics |= direction == BulkDirection::reduce;
      add_parameter(bulk->tensor_map - emu::kParameterBankAddress, kTensorMapBytes);
    } else if (const auto rows = payload.take<BulkRows>()) {
      add_rows(*rows);
    } else if (const auto sleep = payload.take<Sleep>()) {
      requests += sleep->nanoseconds;
    } else {
      return payload.take<MbarrierEvent>() || payload.take<BarrierArrival>() || payload.take<StoreWait>();
    }
    return true;
  }

  void add_parameter(uint64_t offset, uint32_t bytes) {
    if (offset < emu::kConstantBankSize) parameters.emplace(offset, bytes);
  }

  void add_rows(const BulkRows& rows) {
    const bool writes = direction == BulkDirection::store || direction == BulkDirection::reduce;
    for (uint32_t row = 0; row < rows.rows; ++row)
      (writes ? written : read).add(rows.first + row * rows.stride, rows.row_bytes);
    requests += uint64_t{rows.rows} * divide_up(rows.row_bytes, kSectorBytes);
    stored_bytes += writes ? uint64_t{rows.rows} * rows.row_bytes : 0;
  }

  void add_access(uint32_t index, const Access& access) {
    const Instruction& instruction = program.instructions[index];
    const bool is_global = access.space() == Space::global;
    if (access.space() == Space::constant) return;
    if (is_global && access.base() - emu::kParameterBankAddress < emu::kConstantBankSize) {
      return for_each_bit(access.lanes(), [&](int lane) {
        add_parameter(access.address(lane) - emu::kParameterBankAddress, instruction.access_bytes());
      });
    }
    const Layout& layout = layout_of(layouts[2 * index + (is_global ? 1 : 0)], access);
    requests += layout.requests;
    if (!is_global) return;
    const bool writes = instruction.op_class == OpClass::store || instruction.op_class == OpClass::atomic;
    for (const int64_t line : layout.lines) (writes ? written : read).add(access.base() + line * kLineBytes, 1);
    has_atomics |= instruction.op_class == OpClass::atomic;
    if (writes) stored_bytes += uint64_t{instruction.access_bytes()} * std::popcount(access.lanes());
  }

  static const Layout& layout_of(Layout& layout, const Access& access) {
    const uint32_t alignment = access.base() % kLineBytes;
    if (!access.is_scattered() && layout.lanes.matches(access) && layout.alignment == alignment) return layout;
    const bool is_global = access.space() == Space::global;
    std::array<Address, kWarpLanes> units = {};
    size_t count = 0;
    for_each_bit(access.lanes(),
                 [&](int lane) { units[count++] = access.address(lane) / (is_global ? kSectorBytes : 4); });
    std::sort(units.begin(), units.begin() + count);
    count = std::unique(units.begin(), units.begin() + count) - units.begin();
    layout.lanes = access.is_scattered() ? AccessLayout() : AccessLayout(access);
    layout.alignment = alignment;
    layout.lines.clear();
    std::array<uint32_t, kSharedBanks> words_in_bank = {};
    for (const Address unit : std::span(units).first(count)) {
      ++words_in_bank[unit % kSharedBanks];
      const int64_t line = unit * kSectorBytes / kLineBytes - access.base() / kLineBytes;
      if (is_global && (layout.lines.empty() || layout.lines.back() != line)) layout.lines.push_back(line);
    }
    layout.requests = is_global ? count : std::ranges::max(words_in_bank);
    return layout;
  }

  const Program& program;
  std::vector<uint64_t> executions;
  std::vector<Layout> layouts;
  BlockReader block;
  BulkDirection direction = BulkDirection::load;  // of the transfer whose rows follow
  LineSet read, written;
  std::set<std::pair<uint64_t, uint32_t>> parameters;
  uint64_t requests = 0;
  uint64_t stored_bytes = 0;
  bool has_atomics = false;
};

uint64_t hash_of_code(const Program& program) {
  std::string text;
  for (const Instruction& instruction : program.instructions)
    text += instruction.text + std::to_string(instruction.control.encode());
  return std::hash<std::string>()(text);
}

std::vector<AddressRange> largest_runs(const LineSet& lines, std::span<const Address> cuts) {
  std::vector<AddressRange> runs = cut_at(lines.runs(), cuts);
  std::ranges::stable_sort(runs, std::greater(), &AddressRange::bytes);
  runs.resize(std::min(runs.size(), kMostRuns));
  return runs;
}

}  // namespace

std::vector<AddressRange> cut_at(const std::vector<AddressRange>& ranges, std::span<const Address> cuts) {
  std::vector<AddressRange> pieces;
  for (const AddressRange& range : ranges) {
    Address start = range.address;
    for (auto cut = std::ranges::upper_bound(cuts, start); cut != cuts.end() && *cut < range.end(); ++cut) {
      if (*cut != start) pieces.push_back({start, *cut - start});
      start = *cut;
    }
    pieces.push_back({start, range.end() - start});
  }
  return pieces;
}

TraceSurvey survey_trace(const TraceFile& trace, int threads, std::span<const Address> cuts) {
  const TraceInfo& info = trace.info();
  const uint64_t blocks = info.header.shape.grid.count();
  ThreadPool pool(static_cast<int>(std::min<uint64_t>(threads, blocks)));
  std::vector<std::optional<Surveyor>> surveyors(pool.threads());
  pool.for_each(blocks, [&](size_t block, int thread) {
    std::optional<Surveyor>& own = surveyors[thread];
    (own ? *own : own.emplace(info.program)).add_block(trace, block);
  });

  TraceSurvey survey = {{hash_of_code(info.program), info.warp_instructions},
                        std::vector<uint64_t>(info.program.instructions.size())};
  LineSet touched, written;
  uint64_t stored_bytes = 0;
  bool has_atomics = false;
  for (const std::optional<Surveyor>& each : surveyors) {
    if (!each) continue;
    std::ranges::transform(survey.executions, each->executions, survey.executions.begin(), std::plus());
    for (const auto& [offset, bytes] : each->parameters) survey.addressed_parameters.push_back({offset, bytes});
    touched.add(each->read);
    written.add(each->written);
    survey.work.requests += each->requests;
    stored_bytes += each->stored_bytes;
    has_atomics |= each->has_atomics;
  }
  survey.work.read = largest_runs(touched, cuts);
  survey.work.written = largest_runs(written, cuts);
  touched.add(written);
  survey.touched = touched.runs();
  survey.work.bytes = touched.bytes();
  survey.blocks_are_independent = !info.residency && !has_atomics && stored_bytes <= written.bytes();
  return survey;
}

}  // namespace warpglass
