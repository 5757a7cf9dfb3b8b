// Accel-Sim's kernel files, through the importer and the model.
#include <fmt/format.h>

#include "accelsim/files/rewrite.h"
#include "accelsim/native/export.h"
#include "accelsim/native/import.h"
#include "base/text.h"
#include "fuzz_target.h"
#include "short_run.h"

namespace warpglass::fuzz {
namespace {

constexpr size_t kLargestKernelSeed = 50'000;

void run_kernel_file(const Path& file) {
  const accelsim::ListedKernel kernel = {file};
  require_small(accelsim::read_header_of(kernel).shape);
  accelsim::rewrite_kernel(file, scratch_folder() / "rewritten.traceg", accelsim::LonelyWaits::drop);
  accelsim::import_kernel(kernel, scratch_folder() / "imported.wgtrace");
  simulate_briefly(scratch_folder() / "imported.wgtrace");
}

Seeds exported_launches(const Path& name) {
  Seeds seeds;
  for (Snapshot& launch : small_launches()) {
    const Path trace = emulate_briefly(launch);
    if (file_size(accelsim::export_kernel(trace, 1, scratch_folder() / "seed.traceg").path) <= kLargestKernelSeed)
      seeds.push_back(read_file(accelsim::export_kernel(trace, 1, scratch_folder() / name).path));
  }
  return seeds;
}

// What the exporter never writes: raw files, older tracers, line numbers and the other address modes.
std::string raw_kernel(std::string_view version, bool has_line_numbers, std::string_view place, std::string_view end) {
  std::string text = fmt::format(
      "-kernel name = k\n-grid dim = (1,1,1)\n-block dim = (64,1,1)\n-shmem = 1024\n-nregs = 16\n-binary version = 80\n"
      "-shmem base_addr = 0x7f1000000000\n-local mem base_addr = 0x7f0f00000000\n-accelsim tracer version = {}\n"
      "-enable lineinfo = {:d}\n\n",
      version, has_line_numbers);
  for (const char* record :
       {"0000 ffffffff 1 R4 LDG.E 1 R2 4 1 0x7e0000000000 4", "0010 00000007 1 R5 LD.E 1 R2 4 2 0x7f1000000000 4 -4",
        "0020 00000003 0 STL 2 R2 R5 4 0 0x7f0f00000000 0x7f0f00000010", "0030 ffffffff 0 BAR.SYNC 0 0",
        "0040 ffffffff 1 R8 HMMA.1688.F32 3 R4 R6 R8 0", "0050 ffffffff 0 EXIT 0 0"}) {
    for (const int warp : {1, 0})
      text += fmt::format("0 0 0 {} {}{}{} {}\n", warp, place, has_line_numbers ? "7 " : "", record, end);
  }
  return text;
}

Seeds text_seeds() {
  Seeds seeds = exported_launches("seed.traceg");
  seeds.push_back(raw_kernel("3", false, "", ""));
  seeds.push_back(raw_kernel("4", true, "", "0"));
  seeds.push_back(raw_kernel("6", false, "0 0 0 0 0 0 0 ", "0 0 NoVal"));
  seeds.push_back(exported_launches("seed.traceg.xz").front());
  return seeds;
}

const Registration kText("accel_sim_text",
                         {[](std::string_view input) { run_kernel_file(scratch_file("kernel-1.trace", input)); },
                          text_seeds});
const Registration kTracez("tracez",
                           {[](std::string_view input) { run_kernel_file(scratch_file("kernel-1.tracez", input)); },
                            [] { return exported_launches("seed.tracez"); }});

}  // namespace
}  // namespace warpglass::fuzz
