#include "accelsim/files/kernel_list.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>
#include <utility>

#include "accelsim/files/fields.h"
#include "base/staged_folder.h"
#include "base/text.h"
#include "trace/trace_reader.h"

namespace warpglass::accelsim {
namespace {

// Where a folder without a list holds a kernel in several forms, the earliest of these is read.
constexpr std::string_view kKernelSuffixes[] = {".tracez", ".traceg", ".traceg.xz", ".trace", ".trace.xz"};
constexpr std::string_view kCopyCommand = "MemcpyHtoD";
constexpr int64_t kMostCopyBytes = int64_t{1} << 48;

std::string_view kernel_suffix(std::string_view name) {
  for (const std::string_view suffix : kKernelSuffixes) {
    if (name.ends_with(suffix)) return suffix;
  }
  return {};
}

// The text that a file starts with, to tell what it is where its name does not.
std::string opening_of(const Path& path) {
  std::string text(64, 0);
  std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(text.size()));
  return std::string(trim(clean_text(text)));
}

bool is_kernel_file(const Path& path) {
  return !kernel_suffix(path.native()).empty() || opening_of(path).starts_with("-kernel ");
}

bool is_list_name(const std::string& name) { return name.find("kernelslist") != std::string::npos; }

// In the order that people count: kernel-2 before kernel-10.
template <class Test>
std::vector<Path> files_named(const Path& folder, const Test& test) {
  std::vector<Path> paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && !name.ends_with('~') && test(name) && entry.is_regular_file(ignored))
      paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end(),
            [](const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return paths;
}

// Post-processing names the first context's list kernelslist.g, and the others kernelslist_ctx_0x....g.
std::vector<Path> find_lists(const Path& folder) {
  std::vector<Path> lists = files_named(folder, [](const std::string& name) {
    return name == kKernelListName || (name.starts_with("kernelslist_ctx_") && name.ends_with(".g"));
  });
  return lists.empty() ? find_raw_lists(folder) : lists;
}

std::vector<Path> find_unlisted_kernels(const Path& folder) {
  std::vector<Path> paths = files_named(
      folder, [](const std::string& name) { return name.starts_with("kernel") && !kernel_suffix(name).empty(); });
  std::erase_if(paths, [&](const Path& path) {
    for (const std::string_view suffix : kKernelSuffixes) {
      if (suffix == kernel_suffix(path.native())) break;
      if (std::filesystem::exists(folder / kernel_stem(path).append(suffix))) return true;
    }
    return false;
  });
  return paths;
}

bool holds_kernels(const Path& folder) { return !find_lists(folder).empty() || !find_unlisted_kernels(folder).empty(); }

KernelList read_kernel_folder(const Path& folder) {
  const std::vector<Path> lists = find_lists(folder);
  KernelList all = {.read_from = lists};
  std::set<Path> in_earlier_lists;
  for (const Path& path : lists) {
    KernelList list = read_kernel_list(path);
    for (const ListedKernel& kernel : list.kernels) {
      if (!in_earlier_lists.contains(kernel.path)) all.kernels.push_back(kernel);
    }
    for (const ListedKernel& kernel : list.kernels) in_earlier_lists.insert(kernel.path);
    all.final_copies.insert(all.final_copies.end(), list.final_copies.begin(), list.final_copies.end());
  }
  if (!lists.empty()) return all;
  for (const Path& path : find_unlisted_kernels(folder)) all.kernels.push_back({path});
  return all;
}

AddressRange parse_copy(std::string_view line) {
  const std::vector<std::string_view> parts = split(line, ',');
  const std::optional<uint64_t> address = parts.size() >= 3 ? parse_hex(parts[1]) : std::nullopt;
  const int64_t bytes = address ? parse_integer(parts[2]).value_or(-1) : -1;
  if (bytes < 0 || bytes > kMostCopyBytes || !line.starts_with(kCopyCommand))
    throw LineError("expected {},ADDRESS,BYTES, found '{}'", kCopyCommand, excerpt(line));
  // Forks append fields, but 1,024 must not be read as 1.
  if (parts.size() > 3 && parts[2].size() <= 3 && parts[3].size() == 3 && parse_integer(parts[3]))
    throw LineError("write the bytes of '{}' without thousands marks", excerpt(line));
  const AddressRange copy = {*address, static_cast<uint64_t>(bytes)};
  if (copy.wraps()) throw LineError("'{}' is not within the address space", excerpt(line));
  return copy;
}

bool mentions(std::string_view line, std::string_view word) {
  const auto same = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  return std::search(line.begin(), line.end(), word.begin(), word.end(), same) != line.end();
}

Path find_listed_file(const Path& list, std::string_view name) {
  Path path = list.parent_path() / name;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored))
    throw LineError("the kernel file {} does not exist", printable(path.string()));
  return path;
}

}  // namespace

std::string kernel_stem(const Path& path) {
  const std::string name = path.filename();
  const std::string_view suffix = kernel_suffix(name);
  return suffix.empty() ? path.stem().string() : name.substr(0, name.size() - suffix.size());
}

std::vector<Path> find_raw_lists(const Path& folder) {
  return files_named(
      folder, [](const std::string& name) { return is_list_name(name) && name.find(".g") == std::string::npos; });
}

bool is_accel_sim_input(const Path& path) {
  if (std::filesystem::is_directory(path)) return holds_kernels(path) || holds_kernels(path / "traces");
  if (!std::filesystem::is_regular_file(path) || is_trace_file(path)) return false;
  const std::string opening = opening_of(path);
  return is_list_name(path.filename()) || path.extension() == ".g" || is_kernel_file(path) ||
         opening.starts_with(kCopyCommand) || opening.starts_with("kernel-");
}

KernelList find_kernels(const Path& path) {
  KernelList list;
  if (std::filesystem::is_directory(path)) {
    const Path folder = holds_kernels(path) ? path : path / "traces";
    require_whole_folder(folder);
    list = read_kernel_folder(folder);
  } else if (is_kernel_file(path)) {
    list.kernels.push_back({path});
  } else {
    require_whole_folder(path.parent_path());
    list = read_kernel_list(path);
  }
  if (list.kernels.empty()) throw InputError("{} has no Accel-Sim kernel files", path.string());
  return list;
}

KernelList read_kernel_list(const Path& path) {
  const std::string text = read_text_file(path);
  KernelList list = {.read_from = {path}};
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_line(rest));
    if (line.starts_with('#')) continue;
    // Other lines are skipped, as in Accel-Sim; one that is nearly a kernel or a copy must not be.
    try {
      if (line.starts_with("kernel") || mentions(line, ".trace")) {
        list.kernels.push_back({find_listed_file(path, line), std::exchange(list.final_copies, {})});
      } else if (mentions(line, kCopyCommand)) {
        list.final_copies.push_back(parse_copy(line));
      }
    } catch (const LineError& error) {
      throw InputError("{}:{}: {}", path.string(), number, error.what());
    }
  }
  return list;
}

std::string kernel_list_text(const Path& folder, const KernelList& list) {
  std::string text;
  const auto add_copies = [&](const std::vector<AddressRange>& copies) {
    for (const AddressRange& copy : copies)
      text += fmt::format("{},0x{:016x},{}\n", kCopyCommand, copy.address, copy.bytes);
  };
  const Path base = std::filesystem::absolute(folder).lexically_normal();
  for (const ListedKernel& kernel : list.kernels) {
    add_copies(kernel.host_copies);
    text += std::filesystem::absolute(kernel.path).lexically_normal().lexically_proximate(base).string() + '\n';
  }
  add_copies(list.final_copies);
  return text;
}

void write_kernel_list(const Path& path, const KernelList& list) {
  write_file(path, kernel_list_text(std::filesystem::absolute(path).parent_path(), list));
}

}  // namespace warpglass::accelsim
