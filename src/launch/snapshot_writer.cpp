#include "base/staged_folder.h"
#include "base/zstd.h"
#include "launch/snapshot.h"

namespace warpglass {

void write_snapshot(const Path& folder, const Snapshot& snapshot, const GpuResult* result) {
  StagedFolder staged(folder);
  write_file(staged.path() / "code.sass.zst", zstd_compress(snapshot.listing));
  ZstdWriter before(staged.path() / "before.bin.zst");
  for (const Region& region : snapshot.regions) before.write(region.content.view());
  before.commit();
  if (result != nullptr) {
    ZstdWriter after(staged.path() / "after.bin.zst");
    for (const Buffer& content : *result) after.write(content.view());
    after.commit();
  }
  write_file(staged.path() / "launch.json", describe_launch(snapshot));
  staged.commit([](const std::string& name) { return name == "after.bin.zst"; });
}

}  // namespace warpglass
