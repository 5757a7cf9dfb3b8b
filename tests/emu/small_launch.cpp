#include "small_launch.h"

#include <map>

#include "base/text.h"
#include "gpu/gpu_file.h"
#include "support/listing.h"
#include "trace/trace_reader.h"

namespace warpglass {
namespace {

constexpr std::string_view kPrologue = R"(
  S2R R0, SR_TID.X
  S2R R1, SR_CTAID.X
  LDC.64 R2, c[0x0][0x210]
  ULDC.64 UR2, c[0x0][0x210]
  IMAD R4, R1, c[0x0][0x0], R0
  IMAD.WIDE.U32 R4, R4, 0x4, R2
)";

std::string without_labels(const std::string& code) {
  std::map<std::string, size_t, std::less<>> offsets;
  std::vector<std::string_view> lines;
  for (const std::string_view line : split(code, '\n')) {
    if (line.ends_with(':')) offsets.emplace(line.substr(0, line.size() - 1), lines.size() * kInstructionBytes);
    if (!line.empty() && !line.ends_with(':')) lines.push_back(line);
  }
  std::string resolved;
  for (const std::string_view line : lines) {
    const size_t label = line.find('$');
    resolved += line.substr(0, label);
    if (label != std::string_view::npos)
      resolved += fmt::format("{:#x}", offsets.at(std::string(line.substr(label + 1))));
    resolved += '\n';
  }
  return resolved;
}

template <class Event>
void take_into(Payload& payload, std::vector<Event>& events) {
  if (const std::optional<Event> event = payload.take<Event>()) events.push_back(*event);
}

}  // namespace

SmallLaunch::SmallLaunch(std::string_view code, uint32_t threads, uint32_t blocks) : gpu(load_gpu("h100")) {
  before.header.kernel = "small";
  shape() = {.grid = {blocks}, .block = {threads}, .registers = 64, .static_shared_bytes = 0x8000};
  before.listing = listing_of(without_labels(fmt::format("{}{}\nEXIT", kPrologue, code)));
  before.parameters.assign(reinterpret_cast<const char*>(&kBase), sizeof kBase);
  before.regions.push_back({{kBase, kWords * 4}, true, Buffer(kWords * 4)});
}

uint32_t& SmallLaunch::word(size_t index) {
  return reinterpret_cast<uint32_t*>((after_ ? *after_ : before).regions[0].content.data())[index];
}

std::vector<uint32_t> SmallLaunch::words(size_t first, size_t count) { return {&word(first), &word(first) + count}; }

EmulationResult SmallLaunch::run() {
  after_ = before;
  EmulationResult result = emulate(*after_, gpu, {.trace_path = trace_path()});
  for (const int threads : {1, 3}) {
    for (const bool needs_output : {false, true}) {
      Snapshot again = before;
      const int restarts = emulate(again, gpu, {threads, folder_.path() / "again", needs_output}).restarts;
      if (threads == 1 && !needs_output) restarts_when_skipping = restarts;
      EXPECT_TRUE(read_file(folder_.path() / "again") == read_file(trace_path()))
          << "another trace on " << threads << " threads, needs_output " << needs_output;
    }
  }
  return result;
}

std::string SmallLaunch::error(const EmulationOptions& options) {
  Snapshot snapshot = before;
  return kernel_error_of([&] { emulate(snapshot, gpu, options); });
}

std::vector<TracedStep> SmallLaunch::steps(std::string_view prefix, uint64_t block, uint32_t warp) const {
  const TraceFile file(trace_path());
  BlockReader streams;
  streams.open(file, block);
  std::vector<TracedStep> found;
  for (WarpReader reader(streams, warp); reader.advance();) {
    TracedStep step = {file.info().program.instructions[reader.index()].opcode, reader.active()};
    for (Payload payload = reader.take().payload; payload.next_kind() != EventKind::none;) {
      if (const std::optional<Access> access = payload.take_access()) step.spaces.push_back(access->space());
      take_into(payload, step.mbarrier_events);
      take_into(payload, step.store_waits);
      take_into(payload, step.transfers);
      take_into(payload, step.rows);
      take_into(payload, step.arrivals);
      payload.take<Sleep>();
    }
    if (step.opcode.starts_with(prefix)) found.push_back(step);
  }
  return found;
}

}  // namespace warpglass
