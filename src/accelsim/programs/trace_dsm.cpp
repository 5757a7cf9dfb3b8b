#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "accelsim/files/input_files.h"
#include "accelsim/files/kernel_list.h"
#include "accelsim/files/kernel_reader.h"
#include "accelsim/files/record_parser.h"
#include "accelsim/files/rewrite.h"
#include "accelsim/programs/program.h"
#include "base/text.h"

namespace warpglass::accelsim {
namespace {

using namespace accelsim;

constexpr const char* kDisassemblyUsage =
    "Turns a .tracez kernel file into the .traceg beside it.\n\n"
    "Usage: traceDsm FILE [--annotate]\n\n"
    "  --annotate   print each record with its fields labelled, and write nothing\n";

std::string annotated(const Record& record) {
  const RecordForm& form = *record.form;
  std::string text = fmt::format("pc=0x{:04x} mask=0x{:08x}({})", form.pc, record.mask, std::popcount(record.mask));
  if (!form.destinations.empty()) text += fmt::format(" dst={}", fmt::join(form.destinations, ","));
  text += " op=" + form.opcode;
  if (!form.sources.empty()) text += fmt::format(" src={}", fmt::join(form.sources, ","));
  text += fmt::format(" width={}", record.width);
  if (form.commits) text += " commit=1";
  std::vector<Address> addresses;
  if (record.has_addresses()) for_each_bit(record.mask, [&](int lane) { addresses.push_back(record.addresses[lane]); });
  if (form.is_bulk) {
    const BulkFields& bulk = record.bulk;
    text += fmt::format(" mbar={:#x} multicast={:#x} bytes={} oob_bytes={}", bulk.barrier, bulk.multicast, bulk.bytes,
                        bulk.out_of_bounds_bytes);
    addresses = bulk.elements;
  }
  if (!addresses.empty()) text += fmt::format(" addrs={:#x}", fmt::join(addresses, ","));
  if (record.immediate_count != 0)
    text += fmt::format(" imm={}", fmt::join(std::span(record.immediates).first(record.immediate_count), ","));
  for (const LaneValues& values : record.values) {
    const bool uniform = std::count(values.begin(), values.end(), values[0]) == kWarpLanes;
    text += fmt::format(" val={:#x}", fmt::join(std::span(values).first(uniform ? 1 : kWarpLanes), ","));
  }
  if (form.source_line != 0) text += fmt::format(" line={}", form.source_line);
  return text;
}

class Annotator : public RecordSink {
 public:
  explicit Annotator(const KernelHeader& header) : parser_(header) {}

  void begin_block(const BlockPlace& place) override {
    fmt::print("block={} cluster={} cluster_cta={} rank={}\n", to_string(place.block), to_string(place.cluster),
               to_string(place.in_cluster), place.rank);
    warp_ = 0;
  }
  void add(std::string_view record) override {
    if (!std::exchange(warp_is_named_, true)) fmt::print("warp={}\n", warp_);
    fmt::print("{}\n", annotated(parser_.parse(record)));
  }
  void end_warp() override {
    ++warp_;
    warp_is_named_ = false;
  }
  void end_block() override { fmt::print("\n"); }

 private:
  RecordParser parser_;
  uint32_t warp_ = 0;
  bool warp_is_named_ = false;
};

int disassemble(const std::vector<std::string>& arguments) {
  std::vector<std::string> files = arguments;
  const bool annotate = std::erase(files, "--annotate") != 0;
  if (files.size() != 1 || files[0].starts_with('-')) throw InputError("name one kernel file (see --help)");
  const Path file = files[0];
  if (!annotate) {
    const Path text = file.parent_path() / (kernel_stem(file) + ".traceg");
    InputFiles inputs;
    inputs.add(file);
    inputs.require_spared(text);
    rewrite_kernel(file, text, LonelyWaits::keep);
    fmt::print("Wrote {}\n", text.string());
    return 0;
  }
  const std::unique_ptr<KernelReader> reader = open_kernel(file);
  for (std::string_view rest = reader->header().text; !rest.empty();) fmt::print("{}\n", printable(take_line(rest)));
  Annotator annotator(reader->header());
  reader->read(annotator, {});
  return 0;
}

}  // namespace
}  // namespace warpglass::accelsim

int main(int argc, char** argv) {
  using namespace warpglass::accelsim;
  return run_program({kDisassemblyUsage, "traceDsm: ", 2, disassemble}, argc, argv);
}
