#include "live/live_gpu.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "capture/omitted.h"
#include "check/launch_check.h"
#include "emu/fault.h"
#include "launch/source_places.h"
#include "live/host_mappings.h"
#include "workload/transfers.h"

namespace warpglass::live {
namespace {

// Below this, starting threads costs more than they gain.
constexpr uint64_t kInstructionsPerThread = 20'000;
constexpr uint64_t kCapturedPieceBytes = 16 << 10;

void fill_row(char* row, uint64_t bytes, FillPattern pattern) {
  if (pattern.bytes == 1) return static_cast<void>(std::memset(row, static_cast<int>(pattern.value), bytes));
  for (uint64_t at = 0; at < bytes; at += pattern.bytes) std::memcpy(row + at, &pattern.value, pattern.bytes);
}

}  // namespace

LiveGpu::LiveGpu(const GpuConfig& config, LiveSettings settings, std::unique_ptr<Timekeeper> timekeeper)
    : config_(config),
      settings_(std::move(settings)),
      filter_(settings_.kernels),
      timekeeper_(std::move(timekeeper)),
      memory_(static_cast<uint64_t>(config.dram.size * 1024) << 20),
      launches_(settings_.first_launch) {
  if (!settings_.capture_folder.empty())
    capture_.emplace(settings_.capture_folder, CapturedGpu{*config.chip.name, static_cast<uint32_t>(*config.chip.sms)});
  if (settings_.times_clock) clock_timer_.emplace(config_, settings_.threads);
}

std::optional<LiveAllocation> LiveGpu::reachable_at(Address address) {
  if (std::optional<LiveAllocation> own = memory_.reachable_at(address); own || !shares_host_memory_) return own;
  const std::optional<emu::MappedRange> mapping = host_mapping_at(address);
  return mapping ? std::optional(LiveAllocation{*mapping}) : std::nullopt;
}

LiveModule::Code LiveGpu::code_of(const KernelCall& call, int threads) const {
  LiveModule::Code code = call.module->code_of(*call.kernel, threads);
  code.launch.header.shape = call.shape;
  code.launch.parameters = call.parameters;
  return code;
}

EmulationResult LiveGpu::emulate_in_place(LiveModule::Code& code, const EmulationOptions& options) {
  const emu::LiveMemory memory = [&](Address address) -> std::optional<emu::MappedRange> {
    const std::optional<LiveAllocation> touched = reachable_at(address);
    if (touched) note_if_on_host(*touched, code.launch.header);
    return touched;
  };
  return emu::emulate_probed(code.launch, config_, options,
                             {.live_memory = &memory, .program = &code.program, .timed_clock = &timed_clock_});
}

MemorySource LiveGpu::copies_for(LaunchHeader& header, std::map<Address, char*>& homes) {
  return [this, &header, &homes](Address address) -> std::optional<Region> {
    const std::optional<LiveAllocation> touched = reachable_at(address);
    if (!touched) return std::nullopt;
    note_if_on_host(*touched, header);
    const Address aligned = address / kCapturedPieceBytes * kCapturedPieceBytes;
    const Address start = std::max(aligned, touched->address);
    const uint64_t bytes = std::min(aligned + kCapturedPieceBytes, touched->end()) - start;
    homes[start] = touched->host_of(start);
    return Region{{start, bytes}, false, Buffer({homes[start], bytes})};
  };
}

void LiveGpu::check_on_copies(LiveModule::Code& code, size_t launch, const ProgressCallback& progress) {
  std::map<Address, char*> homes;
  const check::CheckOptions options = {.most_blocks = settings_.checked_blocks,
                                       .memory_source = copies_for(code.launch.header, homes),
                                       .progress = progress};
  timekeeper_->add_findings(launch, check::check_launch([&] { return code.launch; }, config_, options));
}

// Leaves the launch with the memory that it touched, as that was before.
EmulationResult LiveGpu::emulate_on_copies(LiveModule::Code& code, EmulationOptions options) {
  std::map<Address, char*> homes;
  options.memory_source = copies_for(code.launch.header, homes);
  try {
    EmulationResult result =
        emu::emulate_probed(code.launch, config_, options, {.program = &code.program, .timed_clock = &timed_clock_});
    std::vector<Region> after = std::exchange(code.launch.regions, std::move(result.fetched));
    for (const Region& piece : after) {
      if (piece.written) std::ranges::copy(piece.content.view(), homes.at(piece.address));
    }
    return result;
  } catch (const KernelError&) {
    for (const auto& [start, home] : std::map(homes))
      code.launch.regions.push_back(options.memory_source(start).value());
    throw;
  }
}

void LiveGpu::note_if_on_host(const LiveAllocation& touched, LaunchHeader& header) const {
  if (touched.residence != Residence::pinned) return;
  header.host_memory.push_back({touched.address, touched.bytes});
  header.host_memory = joined(std::move(header.host_memory));
}

LiveGpu::Done LiveGpu::launch(const KernelCall& call, const std::function<void()>& checkpoint) {
  const auto code = std::make_shared<LiveModule::Code>(code_of(call, settings_.threads));
  IssuedNode issued = {{.launch = launches_++}};
  const bool is_chosen =
      filter_.takes_all() || filter_.takes_index(issued.node.launch) || filter_.takes_header(code->launch.header);
  if (is_chosen && settings_.times) issued.trace = timekeeper_->next_trace_path();

  EmulationOptions options = {.threads = settings_.threads};
  if (!issued.trace.empty()) options.trace_path = issued.trace;
  if (checkpoint) options.progress = [&](double) { checkpoint(); };
  const uint64_t blocks = call.shape.grid.count();
  if (const auto last = instructions_per_block_.find(call.kernel->name); last != instructions_per_block_.end())
    options.threads =
        static_cast<int>(std::clamp<uint64_t>(last->second * blocks / kInstructionsPerThread, 1, options.threads));

  Done done;
  try {
    if (code->launches_kernels) throw KernelError("launches from the device are not supported");
    if (is_chosen && settings_.checked_blocks != 0) check_on_copies(*code, issued.node.launch, options.progress);
    if (clock_timer_) timed_clock_ = clock_timer_->time(*this, call);
    EmulationResult result =
        capture_ && is_chosen ? emulate_on_copies(*code, options) : emulate_in_place(*code, options);
    instructions_per_block_[call.kernel->name] = result.warp_instructions / blocks;
    done.printed = std::move(result.printed);
  } catch (const KernelError& error) {
    issued = {issued.node, {}, with_source_lines(error.what(), code->launch.header), code->launch.header};
    done.fault = std::make_exception_ptr(emu::KernelFault(emu::KernelFault::of(error), "{}", issued.error));
  }
  if (!is_chosen && !done.fault) {
    timekeeper_->leave_out("launches that --kernels does not choose");
    return done;
  }
  done.save = [this, code, issued](Node node) mutable {
    node.launch = issued.node.launch;
    if (capture_) {
      code->launch.header.stream = node.stream;
      for (Region& region : code->launch.regions) region.written = false;
      capture_->add({node.launch + 1, kMadeWithoutGpu, issued.error}, code->launch, {}, UINT64_MAX, settings_.threads,
                    &node);
    }
    issued.node = std::move(node);
    timekeeper_->add(std::move(issued));
    return true;
  };
  return done;
}

LiveGpu::Done LiveGpu::transfer(const Transfer& transfer, FillPattern pattern) {
  const auto host_view = [&](Surface side) {
    if (const std::optional<LiveAllocation> allocation = memory_.allocation_at(side.address))
      side.address = reinterpret_cast<Address>(allocation->host_of(side.address));
    return side;
  };
  const Surface to = host_view(transfer.destination);
  const Surface from = host_view(transfer.source.value_or(Surface()));
  for (uint64_t row = 0; row < transfer.rows * transfer.slices; ++row) {
    auto* const target = reinterpret_cast<char*>(row_address(transfer, to, row));
    if (transfer.source) {
      std::memmove(target, reinterpret_cast<const char*>(row_address(transfer, from, row)), transfer.row_bytes);
    } else {
      fill_row(target, transfer.row_bytes, pattern);
    }
  }

  const bool stays_on_host = transfer.source && from.memory != MemoryKind::device && to.memory != MemoryKind::device;
  if (stays_on_host || !filter_.takes_all()) {
    timekeeper_->leave_out(stays_on_host ? omitted::kHostCopies : "copies and memsets that --kernels does not choose");
    return {};
  }
  return {[this, transfer](Node node) {
    node.transfers = {transfer};
    if (capture_) capture_->add(node);
    timekeeper_->add({std::move(node)});
    return true;
  }};
}

double LiveGpu::end_of(const Waits& work) {
  std::vector<size_t> nodes;
  for (const Edge& edge : work.edges(0)) nodes.push_back(edge.from);
  return settings_.times ? timekeeper_->end_of(nodes) : 0;
}

}  // namespace warpglass::live
