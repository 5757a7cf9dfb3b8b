#include <algorithm>
#include <set>

#include "accelsim/convert.h"
#include "accelsim/files/input_files.h"
#include "accelsim/programs/program.h"
#include "base/error.h"
#include "base/staged_folder.h"
#include "base/text.h"

namespace warpglass::accelsim {
namespace {

using namespace accelsim;

constexpr const char* kPostProcessingUsage =
    "Groups a tracer's raw kernel files by block and warp, and writes kernelslist.g beside them.\n\n"
    "Usage: post-traces-processing LIST_OR_FOLDER [-j N] [--text]\n\n"
    "  -j N     kernels to work on at a time (default 8)\n"
    "  --text   write .traceg, or .traceg.xz for a compressed file, in place of .tracez\n";

struct PostProcessing {
  Path input;
  int threads = 8;
  bool as_text = false;
};

PostProcessing parse_post_processing(const std::vector<std::string>& arguments) {
  PostProcessing request;
  for (size_t at = 0; at < arguments.size(); ++at) {
    const std::string& word = arguments[at];
    if (word == "--text") {
      request.as_text = true;
    } else if (word.starts_with("-j")) {
      const std::string count = word == "-j" && at + 1 < arguments.size() ? arguments[++at] : word.substr(2);
      const int64_t threads = parse_integer(count).value_or(0);
      if (threads < 1) throw InputError("-j takes a number of threads, not '{}'", printable(count));
      request.threads = static_cast<int>(std::min<int64_t>(threads, 1024));
    } else if (word.starts_with('-') || !request.input.empty()) {
      throw InputError("unexpected argument '{}' (see --help)", printable(word));
    } else {
      request.input = word;
    }
  }
  if (request.input.empty()) throw InputError("name a kernel list or its folder (see --help)");
  return request;
}

// A grouped file goes beside its raw one, so a list must not lead elsewhere.
void require_inside(const Path& raw_list, const Path& kernel) {
  const auto folder_of = [](const Path& file) {
    return std::filesystem::canonical(std::filesystem::absolute(file).parent_path());
  };
  if (*folder_of(kernel).lexically_relative(folder_of(raw_list)).begin() != "..") return;
  throw InputError("{} names {}, which is outside its folder; `warpglass convert LIST -o FOLDER` takes such a list",
                   raw_list.string(), printable(kernel.string()));
}

// Returns the list of the grouped files.
KernelList group_kernels(const Path& raw_list, const PostProcessing& request, const InputFiles& inputs) {
  KernelList list = read_kernel_list(raw_list);
  std::vector<Conversion> conversions;
  std::set<Path> planned;
  for (ListedKernel& kernel : list.kernels) {
    require_inside(raw_list, kernel.path);
    const char* const suffix = !request.as_text                   ? ".tracez"
                               : kernel.path.extension() == ".xz" ? ".traceg.xz"
                                                                  : ".traceg";
    const Path grouped = kernel.path.parent_path() / (kernel_stem(kernel.path) + suffix);
    inputs.require_spared(grouped);
    if (planned.insert(grouped).second) conversions.push_back({kernel.path, grouped});
    kernel.path = grouped;
  }
  convert_kernels(conversions, LonelyWaits::drop, request.threads);
  for (const Conversion& conversion : conversions) {
    for (const std::string& note : conversion.notes) fmt::print("[{}] {}\n", conversion.from.string(), note);
  }
  return list;
}

int post_process(const std::vector<std::string>& arguments) {
  const PostProcessing request = parse_post_processing(arguments);
  const std::vector<Path> lists =
      std::filesystem::is_directory(request.input) ? find_raw_lists(request.input) : std::vector{request.input};
  if (lists.empty()) throw InputError("{} holds no file named kernelslist...", request.input.string());
  // The lists of some contexts would pass for the whole run, so they appear together.
  const Path folder = lists[0].has_parent_path() ? lists[0].parent_path() : ".";
  InputFiles inputs;
  for (const Path& raw_list : lists) inputs.add(read_kernel_list(raw_list));
  StagedFolder staged(folder);
  std::string summary;
  for (const Path& raw_list : lists) {
    const std::string name = raw_list == lists[0] ? kKernelListName : raw_list.filename().string() + ".g";
    inputs.require_spared(folder / name);
    const KernelList list = group_kernels(raw_list, request, inputs);
    write_file(staged.path() / name, kernel_list_text(folder, list));
    summary += fmt::format("Wrote {} (kernels: {})\n", (raw_list.parent_path() / name).string(), list.kernels.size());
  }
  staged.commit();
  fmt::print("{}", summary);
  return 0;
}

}  // namespace
}  // namespace warpglass::accelsim

int main(int argc, char** argv) {
  using namespace warpglass::accelsim;
  return run_program({kPostProcessingUsage, "post-traces-processing: ", 2, post_process}, argc, argv);
}
