// Real launches with changed shapes, arguments, code and memory; tensor maps lie in that memory.
#include "base/zstd.h"
#include "fuzz_target.h"
#include "isa/program.h"
#include "launch/capture_file.h"
#include "launch/lean_launch.h"
#include "short_run.h"

namespace warpglass::fuzz {
namespace {

void run_snapshot(std::string_view input) {
  const size_t variant = input.size();
  scratch_file("launch.json", take_file(input));
  scratch_file("code.sass.zst", zstd_compress(take_file(input), 1));
  scratch_file("before.bin.zst", zstd_compress(input, 1));
  require_small(read_snapshot(scratch_folder(), WithMemory::no));
  Snapshot snapshot = read_snapshot(scratch_folder());
  run_briefly(snapshot, variant);
}

Seeds snapshot_seeds() {
  Seeds seeds;
  for (const Snapshot& launch : small_launches()) {
    std::string listing;
    for (const Instruction& instruction : parse_listing(launch.listing, "a seed").instructions)
      listing += to_listing(instruction);
    std::string memory;
    for (const Region& region : launch.regions) memory += region.content.view();
    seeds.push_back(join_files({describe_launch(launch), listing, memory}));
  }
  return seeds;
}

void read_capture(std::string_view input) {
  scratch_file(kCaptureIndexName, take_file(input));
  scratch_file("pages.zst", input);
  const CaptureReader capture(scratch_folder());
  for (size_t index = 0; index < capture.size(); ++index) {
    capture.fingerprint(index);
    require_small(capture.snapshot(index, WithMemory::no));
    capture.gpu_result(index, capture.saved_part(index));
  }
}

Seeds capture_seeds() {
  Seeds seeds;
  for (Snapshot& launch : small_launches()) {
    const TemporaryFolder folder;
    launch.listing.resize(200);
    GpuResult result;
    for (const Region& region : launch.regions) result.push_back(region.written ? region.content : Buffer());
    CaptureWriter writer(folder.path(), "H100");
    for (const uint64_t number : {1, 2}) writer.add({number, "exact"}, launch, result);
    seeds.push_back(join_files({read_file(folder.path() / kCaptureIndexName), read_file(folder.path() / "pages.zst")}));

    const Path lean = folder.path() / "lean";
    launch.regions.clear();
    const SteeringMemory memory = {0x1000, std::make_shared<Buffer>(64)};
    CaptureWriter(lean, {"H100", 132}, true).add({1, "exact"}, {launch, {memory}, {1, 2, 3, 128, {{0x1000, 128}}}});
    seeds.push_back(join_files({read_file(lean / kCaptureIndexName), read_file(lean / "pages.zst")}));
  }
  return seeds;
}

const Registration kSnapshot("snapshot", {run_snapshot, snapshot_seeds});
const Registration kCapture("capture", {read_capture, capture_seeds});

}  // namespace
}  // namespace warpglass::fuzz
