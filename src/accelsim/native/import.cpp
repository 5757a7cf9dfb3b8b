#include "accelsim/native/import.h"

#include <algorithm>

#include "accelsim/files/kernel_reader.h"
#include "accelsim/files/record_parser.h"
#include "accelsim/native/event_importer.h"
#include "base/text.h"
#include "trace/trace_writer.h"

namespace warpglass::accelsim {
namespace {

constexpr uint32_t kRecordsBetweenWrites = 1 << 16;

// No header gives the size of a cluster. Each block gives a least size, and all but the first cluster's the true one.
uint32_t cluster_extent(uint32_t block, uint32_t cluster, uint32_t inner, uint32_t so_far) {
  if (inner > block) throw LineError("the block's position in its cluster lies beyond its position in the grid");
  return std::max({so_far, inner + 1, cluster != 0 ? (block - inner) / cluster : 1});
}

class ImportPass : public RecordSink {
 public:
  ImportPass(const KernelHeader& header, const Path& native_trace, ImportFindings& findings)
      : info_{header.to_launch_header()},
        findings_(findings),
        parser_(header),
        events_(header, findings),
        writer_(native_trace) {
    info_.program.has_control_bits = false;
  }

  void begin_block(const BlockPlace& place) override {
    place_ = place;
    ++blocks_;
    const auto& [block, cluster, inner, rank] = place;
    cluster_ = {cluster_extent(block.x, cluster.x, inner.x, cluster_.x),
                cluster_extent(block.y, cluster.y, inner.y, cluster_.y),
                cluster_extent(block.z, cluster.z, inner.z, cluster_.z)};
    if (cluster_.count() > kMostRanks) throw LineError("a cluster of {} is too large", to_string(cluster_));
    if (rank >= findings_.ranks()) throw LineError("the cluster has no rank {}", rank);
    findings_.named_ranks |= 1U << rank;
    block_.start(shape().grid.index_of(block), shape().warps_per_block());
    begin_warp(0);
  }

  void add(std::string_view line) override {
    const Record& record = parser_.parse(line);
    const RecordForm& form = *record.form;
    if (form.index == instructions_.size()) learn(record);
    if (form.marker != ReplayMarker::none) return events_.set_in_replay(form.marker == ReplayMarker::start);
    const ImportedInstruction& instruction = *instructions_[form.index];
    recorder_->end_page_if_full();
    recorder_->step(instruction.index, instruction.step_words, record.mask, record.mask);
    if (instruction.step_words != kStepPlain && record.mask != 0) events_.add(instruction, record);
    last_form_ = &form;
    if (++records_ % kRecordsBetweenWrites == 0) writer_.append(block_);
  }

  void end_warp() override {
    if (last_form_ != nullptr && !last_form_->opcode.starts_with("EXIT")) ++unfinished_warps_;
    if (warp_ + 1 < shape().warps_per_block()) begin_warp(warp_ + 1);
  }

  void end_block() override {
    block_.finish();
    writer_.append(block_);
  }

  uint32_t cluster_blocks() const { return cluster_.count(); }

  void commit(const ListedKernel& kernel) {
    LaunchHeader& header = info_.header;
    if (cluster_.count() > 1) header.shape.cluster = cluster_;
    header.shape.validate(kernel.path);
    header.host_copies = kernel.host_copies;
    std::stable_sort(header.source_lines.begin(), header.source_lines.end(),
                     [](const SourceLine& a, const SourceLine& b) { return a.offset < b.offset; });
    if (records_ == 0) throw InputError("{} holds no instructions", kernel.path.string());
    if (blocks_ < shape().grid.count()) {
      findings_.notes.insert(fmt::format("the file holds only {} of the grid's {} blocks", with_commas(blocks_),
                                         with_commas(shape().grid.count())));
    }
    if (unfinished_warps_ != 0)
      findings_.notes.insert(fmt::format("warps that end without EXIT: {}", with_commas(unfinished_warps_)));
    writer_.commit(info_);
  }

 private:
  const LaunchShape& shape() const { return info_.header.shape; }

  void begin_warp(uint32_t warp) {
    warp_ = warp;
    recorder_ = &block_.warp(warp);
    events_.begin_warp(place_, *recorder_);
    last_form_ = nullptr;
  }

  void learn(const Record& record) {
    std::optional<ImportedInstruction>& imported = instructions_.emplace_back();
    if (record.form->marker != ReplayMarker::none) return;
    std::vector<Instruction>& program = info_.program.instructions;
    const Instruction& instruction = program.emplace_back(to_instruction(record));
    imported.emplace(instruction, program.size() - 1);
    if (instruction.op_class == OpClass::unknown)
      findings_.notes.insert(fmt::format("{} is unknown, and timed as an integer instruction", instruction.mnemonic));
    if (record.form->source_line != 0)
      info_.header.source_lines.push_back({record.form->pc, "(source)", record.form->source_line});
  }

  TraceInfo info_;
  ImportFindings& findings_;
  RecordParser parser_;
  EventImporter events_;
  TraceWriter writer_;
  BlockRecorder block_;
  std::vector<std::optional<ImportedInstruction>> instructions_;  // by form; a replay marker has none

  Dim3 cluster_;
  uint64_t blocks_ = 0;
  uint64_t records_ = 0;
  uint64_t unfinished_warps_ = 0;

  BlockPlace place_;
  uint32_t warp_ = 0;
  WarpRecorder* recorder_ = nullptr;
  const RecordForm* last_form_ = nullptr;
};

}  // namespace

LaunchHeader read_header_of(const ListedKernel& kernel) {
  LaunchHeader header = open_kernel(kernel.path)->header().to_launch_header();
  header.host_copies = kernel.host_copies;
  return header;
}

// Nearly every kernel needs one pass. One with waits that cannot end, or with ranks outside its cluster, needs another.
std::vector<std::string> import_kernel(const ListedKernel& kernel, const Path& native_trace) {
  ImportFindings findings;
  while (true) {
    const std::unique_ptr<KernelReader> reader = open_kernel(kernel.path);
    ImportPass pass(reader->header(), native_trace, findings);
    reader->read(pass, {});
    if (findings.cluster_blocks == 0 && findings.named_ranks >> pass.cluster_blocks() != 0) {
      findings = {.cluster_blocks = pass.cluster_blocks()};
      findings.notes.insert("addresses name blocks outside the cluster, and are taken to mean their own block");
      continue;
    }
    const std::vector<std::string> repairs = findings.ledger.close();
    findings.notes.insert(repairs.begin(), repairs.end());
    if (!repairs.empty()) continue;
    pass.commit(kernel);
    return {findings.notes.begin(), findings.notes.end()};
  }
}

}  // namespace warpglass::accelsim
