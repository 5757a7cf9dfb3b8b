#include "accelsim/convert.h"

#include <algorithm>
#include <set>

#include "accelsim/files/input_files.h"
#include "accelsim/native/export.h"
#include "accelsim/native/import.h"
#include "base/error.h"
#include "base/staged_folder.h"
#include "base/thread_pool.h"
#include "trace/trace_reader.h"
#include "trace/trace_writer.h"

namespace warpglass::accelsim {
namespace {

void convert_kernel(Conversion& job, LonelyWaits lonely_waits) {
  const bool to_native = job.to.extension() == kTraceExtension;
  if (is_trace_file(job.from)) {
    if (to_native) throw InputError("{} is a native trace already", job.from.string());
    job.host_copies = export_kernel(job.from, job.kernel_id, job.to, job.notes).host_copies;
  } else if (to_native) {
    job.notes = import_kernel({job.from, job.host_copies}, job.to);
  } else {
    for (const auto& [barrier, waits] : rewrite_kernel(job.from, job.to, lonely_waits))
      job.notes.push_back(
          fmt::format("Dropped {} TRYWAIT(s) on mbarrier {:#x} (no ARRIVE in this kernel)", waits, barrier));
  }
}

}  // namespace

void convert_kernels(std::vector<Conversion>& conversions, LonelyWaits lonely_waits, int threads) {
  InputFiles inputs;
  for (const Conversion& job : conversions) inputs.add(job.from);
  for (const Conversion& job : conversions) inputs.require_spared(job.to);
  ThreadPool pool(static_cast<int>(std::clamp<size_t>(conversions.size(), 1, threads)));
  pool.for_each(conversions.size(), [&](size_t index, int) { convert_kernel(conversions[index], lonely_waits); });
}

bool is_numbered_trace(const std::string& name) {
  const size_t digits = name.find_first_not_of("0123456789");
  return digits >= 3 && digits != std::string::npos && name.substr(digits) == kTraceExtension;
}

std::vector<Conversion> convert_run(const KernelList& run, const Path& folder, std::string_view suffix, int threads) {
  const bool to_native = suffix == kTraceExtension;
  InputFiles inputs;
  inputs.add(run);
  if (!to_native) inputs.require_spared(folder / kKernelListName);
  StagedFolder staged(folder);
  std::vector<Conversion> conversions;
  std::set<std::string> stems;
  for (const ListedKernel& kernel : run.kernels) {
    const uint64_t id = conversions.size() + 1;
    std::string stem = to_native ? fmt::format("{:03}", id - 1) : kernel_stem(kernel.path);
    // Accel-Sim runs only the files whose names start with "kernel".
    if (!to_native && !stem.starts_with("kernel")) stem = fmt::format("kernel-{}", id);
    while (!stems.insert(stem).second) stem += fmt::format("-{}", id);
    const std::string name = stem.append(suffix);
    inputs.require_spared(folder / name);
    conversions.push_back({kernel.path, staged.path() / name, id, kernel.host_copies});
  }
  convert_kernels(conversions, LonelyWaits::keep, threads);
  if (!to_native) {
    KernelList list = {.final_copies = run.final_copies};
    for (const Conversion& conversion : conversions) list.kernels.push_back({conversion.to, conversion.host_copies});
    write_kernel_list(staged.path() / kKernelListName, list);
  }
  staged.commit(to_native ? is_numbered_trace : nullptr);
  for (Conversion& conversion : conversions) conversion.to = folder / conversion.to.filename();
  return conversions;
}

}  // namespace warpglass::accelsim
