#include "accelsim/files/rewrite.h"

#include <set>

#include "accelsim/files/kernel_reader.h"
#include "accelsim/files/kernel_writer.h"
#include "accelsim/files/record_parser.h"

namespace warpglass::accelsim {
namespace {

class Rewriter : public RecordSink {
 public:
  Rewriter(const KernelHeader& header, RecordSink& writer) : parser_(header), writer_(writer) {}

  void note_signals(const Record& record) {
    has_preview_ = true;
    const std::string& opcode = record.form->opcode;
    if (record.form->is_bulk) signalled_.insert(record.bulk.barrier & kSharedOffsetMask);
    const bool is_remote_store = opcode.starts_with("STAS") || opcode.starts_with("REDAS");
    if (!record.has_addresses() ||
        !(is_remote_store || opcode.starts_with("SYNCS.ARRIVE") || opcode.starts_with("ARRIVES")))
      return;
    for_each_bit(record.mask, [&](int lane) {
      signalled_.insert(record.addresses[lane] >> (is_remote_store ? 32 : 0) & kSharedOffsetMask);
    });
  }

  void begin_block(const BlockPlace& place) override { writer_.begin_block(place); }
  void end_warp() override { writer_.end_warp(); }
  void end_block() override { writer_.end_block(); }

  void add(std::string_view line) override {
    const Record& record = parser_.parse(line);
    if (has_preview_ && record.has_addresses() && record.mask != 0 &&
        record.form->opcode.find("TRYWAIT") != std::string::npos) {
      const auto barrier = static_cast<uint32_t>(record.addresses[std::countr_zero(record.mask)]);
      if (barrier != 0 && !signalled_.contains(barrier & kSharedOffsetMask)) {
        ++dropped[barrier];
        return;
      }
    }
    writer_.add(line);
  }

  std::map<uint32_t, uint64_t> dropped;

 private:
  RecordParser parser_;
  RecordSink& writer_;
  bool has_preview_ = false;
  std::set<uint32_t> signalled_;
};

}  // namespace

std::map<uint32_t, uint64_t> rewrite_kernel(const Path& from, const Path& to, LonelyWaits lonely_waits) {
  const std::unique_ptr<KernelReader> reader = open_kernel(from);
  const std::unique_ptr<KernelWriter> writer = create_kernel(to, reader->header());
  Rewriter rewriter(reader->header(), *writer);
  RecordPreview preview;
  if (lonely_waits == LonelyWaits::drop) preview = [&](const Record& record) { rewriter.note_signals(record); };
  reader->read(rewriter, preview);
  writer->commit();
  return std::move(rewriter.dropped);
}

}  // namespace warpglass::accelsim
