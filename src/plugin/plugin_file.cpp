#include "plugin/plugin_file.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/embedded_file.h"
#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "base/version.h"

namespace warpglass {

std::span<const EmbeddedFile> plugin_headers();

namespace {

using Registrations = std::vector<policy::Registration>;

constexpr std::string_view kElfStart = "\177ELF";
constexpr std::string_view kMarkStart = "\nA plugin of Warpglass ";
constexpr const char* kEntryPoint = R"(#include "plugin/declarations.h"
extern "C" [[gnu::visibility("default")]] const void* warpglass_registrations() {
  return &warpglass::policy::registrations();
}
)";

// Builds between two releases may differ in their headers too.
std::string own_version() {
  std::string headers;
  for (const EmbeddedFile& header : plugin_headers()) headers += header.content;
  return fmt::format("{} (interface {:08x})", version(), static_cast<uint32_t>(std::hash<std::string>()(headers)));
}

void check_mark(std::string_view content, const Path& file) {
  const size_t mark = content.rfind(kMarkStart);
  if (mark == std::string_view::npos || !content.ends_with('\n'))
    throw InputError("{} is cut short, or was not built by `warpglass plugin`", file.string());
  const std::string_view built_for = trim(content.substr(mark + kMarkStart.size()));
  if (built_for != own_version()) {
    throw InputError("{} was built for Warpglass {}, but this is {}; build it again with `warpglass plugin`",
                     file.string(), printable(built_for.substr(0, 60)), own_version());
  }
}

const Registrations& open_library(const Path& library, const Path& file) {
  static std::mutex mutex;
  static std::map<std::string, const Registrations*> by_content;
  const std::string content = read_file(library);
  check_mark(content, file);
  const std::lock_guard lock(mutex);
  if (const auto known = by_content.find(content); known != by_content.end()) return *known->second;
  // dlopen takes a path that it has seen for the same library, so a rebuilt one needs another spelling.
  const std::string spelling = std::string(by_content.size(), '/') + std::filesystem::absolute(library).string();
  void* const handle = dlopen(spelling.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = handle != nullptr ? dlsym(handle, "warpglass_registrations") : nullptr;
  if (entry == nullptr) throw InputError("cannot load the plugin {}: {}", file.string(), dlerror());
  const auto* const registrations = static_cast<const Registrations*>(reinterpret_cast<const void* (*)()>(entry)());
  if (registrations->empty()) throw InputError("{} has no call of register_policy", file.string());
  return *(by_content[content] = registrations);
}

}  // namespace

void write_plugin_headers(const Path& folder) {
  for (const EmbeddedFile& header : plugin_headers()) {
    create_folder((folder / header.name).parent_path());
    write_file(folder / header.name, header.content);
  }
}

std::string build_plugin(const Path& source, const Path& output) {
  if (read_file(source).starts_with(kElfStart))
    throw InputError("{} is built already; name its source", source.string());
  if (std::ranges::count(std::array{".cpp", ".CPP", ".cc", ".cxx"}, source.extension()) == 0)
    throw InputError("{} is no plugin: one is a .cpp file, or the .so that `warpglass plugin` builds", source.string());
  const TemporaryFolder folder;
  const Path& work = folder.path();
  write_plugin_headers(work);
  write_file(work / "entry.h", kEntryPoint);
  // The shell finds the compiler, and splits $CXX and $CXXFLAGS into words.
  std::vector<std::string> command = {"/bin/sh", "-c",
                                      R"(exec ${CXX:-c++} -O2 -Wall -Werror=return-type $CXXFLAGS "$@")", "sh"};
  command.insert(command.end(),
                 {"-std=c++20", "-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-z,defs", "-DWARPGLASS_PLUGIN",
                  "-ffile-prefix-map=" + work.string() + "=.", "-I", work, "-include", work / "entry.h", "-o",
                  work / "plugin.so", std::filesystem::absolute(source)});
  const bool succeeded = run_to_files(command, "/dev/null", work / "messages");
  std::string messages = read_file(work / "messages");
  if (!succeeded) {
    throw InputError("cannot build the plugin {} with a C++20 compiler ($CXX, or else c++):\n{}", source.string(),
                     trim(messages));
  }
  write_file(output, fmt::format("{}{}{}\n", read_file(work / "plugin.so"), kMarkStart, own_version()));
  return messages;
}

std::span<const policy::Registration> load_plugin(const Path& file) {
  if (file.extension() == ".so" || read_file(file).starts_with(kElfStart)) return open_library(file, file);
  const TemporaryFolder folder;
  build_plugin(file, folder.path() / "plugin.so");
  return open_library(folder.path() / "plugin.so", file);
}

}  // namespace warpglass
