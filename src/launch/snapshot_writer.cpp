#include "base/zstd.h"
#include "launch/snapshot.h"

namespace warpglass {

void write_snapshot(const Path& folder, const Snapshot& snapshot, const GpuResult* result) {
  create_folder(folder);
  std::filesystem::remove(folder / "launch.json");
  std::filesystem::remove(folder / "after.bin.zst");
  write_file(folder / "code.sass.zst", zstd_compress(snapshot.listing));
  ZstdWriter before(folder / "before.bin.zst");
  for (const Region& region : snapshot.regions) before.write(region.content.view());
  before.commit();
  if (result != nullptr) {
    ZstdWriter after(folder / "after.bin.zst");
    for (const Buffer& content : *result) after.write(content.view());
    after.commit();
  }
  write_file(folder / "launch.json", describe_launch(snapshot));
}

}  // namespace warpglass
