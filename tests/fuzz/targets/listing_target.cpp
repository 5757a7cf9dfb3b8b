// Any instruction with any operands, run by one warpgroup.
#include <regex>
#include <set>

#include "base/json.h"
#include "base/zstd.h"
#include "fuzz_target.h"
#include "isa/program.h"
#include "short_run.h"

namespace warpglass::fuzz {
namespace {

void run_listing(std::string_view input) {
  constexpr uint64_t kBytes = 1 << 13;
  Snapshot snapshot = {.listing = std::string(input), .parameters = std::string(64, 1)};
  snapshot.header.shape = {.grid = {2},
                           .block = {128},
                           .cluster = Dim3{2},
                           .registers = 168,
                           .local_bytes = 2048,
                           .static_shared_bytes = kBytes};
  snapshot.regions.push_back({{0, kBytes}, true, Buffer(kBytes)});
  run_briefly(snapshot, input.size());
}

// Each register that the instruction names first gets a value, which the fuzzer can then change.
std::string listing_around(Instruction subject) {
  static const std::regex kRegister(R"(\b(U?)R(\d+))");
  std::string listing;
  uint32_t offset = 0;
  const auto add = [&](const std::string& text, std::array<uint64_t, 2> encoding = {0, ControlBits().encode()}) {
    listing += to_listing(parse_instruction(offset, text, encoding));
    offset += kInstructionBytes;
  };
  for (std::sregex_iterator match(subject.text.begin(), subject.text.end(), kRegister), end; match != end; ++match)
    add(fmt::format("{}MOV {}, 0x00000400", match->str(1), match->str()));
  add(subject.text, subject.encoding);
  add("EXIT");
  return listing;
}

Seeds listing_seeds() {
  std::map<std::string, std::string> by_form;
  const auto add_forms = [&](const std::string& listing) {
    for (const Instruction& instruction : parse_listing(listing, "a seed").instructions) {
      const std::string form = fmt::format("{} {}", instruction.opcode, instruction.operands.size());
      if (!by_form.contains(form)) by_form[form] = listing_around(instruction);
    }
  };
  for (const Path& folder : std::set<Path>(std::filesystem::directory_iterator("tests/data/launches"), {}))
    add_forms(read_snapshot(folder, WithMemory::no).listing);
  for (const Path& file : std::set<Path>(std::filesystem::directory_iterator("tests/data/gpu_answers"), {}))
    add_forms(parse_json(read_zstd_file(file), file)["listing"]);
  Seeds seeds;
  for (const auto& [form, listing] : by_form) seeds.push_back(listing);
  return seeds;
}

const Registration kListing("listing", {run_listing, listing_seeds});

}  // namespace
}  // namespace warpglass::fuzz
