#include "profiler/host/proc_files.h"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace warpglass::profiler {
namespace {

std::string read_if_there(const std::string& path) {
  try {
    return read_file(path);
  } catch (const InputError&) {
    return {};
  }
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words = split(line, ' ');
  std::erase(words, std::string_view());
  return words;
}

// What is not a number reads as 0.
std::vector<uint64_t> numbers_of(std::string_view line) {
  std::vector<uint64_t> numbers;
  for (const std::string_view word : words_of(line)) numbers.push_back(parse_integer(word).value_or(0));
  return numbers;
}

// The number on the line that starts with `label`.
uint64_t labelled_number(std::string_view text, std::string_view label) {
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (!line.starts_with(label)) continue;
    const std::vector<uint64_t> numbers = numbers_of(line.substr(label.size()));
    return numbers.empty() ? 0 : numbers[0];
  }
  return 0;
}

std::vector<std::string> names_in(const char* folder) {
  std::vector<std::string> names;
  if (DIR* const listing = opendir(folder)) {
    while (const dirent* const entry = readdir(listing)) names.emplace_back(entry->d_name);
    closedir(listing);
  }
  return names;
}

}  // namespace

std::optional<CpuTicks> read_cpu_ticks() {
  const std::string text = read_if_there("/proc/stat");
  const std::vector<uint64_t> field = numbers_of(std::string_view(text).substr(0, text.find('\n')));
  if (field.size() < 9) return {};
  CpuTicks ticks = {.user = field[1] + field[2], .system = field[3], .iowait = field[5], .idle = field[4]};
  for (size_t index = 1; index <= 8; ++index) ticks.total += field[index];
  return ticks;
}

MachineMemory read_machine_memory() {
  const std::string text = read_if_there("/proc/meminfo");
  const auto bytes = [&](std::string_view label) { return labelled_number(text, label) * 1024; };
  return {bytes("MemTotal:"), bytes("MemFree:"), bytes("MemAvailable:"), bytes("Buffers:"), bytes("Cached:")};
}

std::optional<ProcessStatus> parse_process_status(std::string_view stat) {
  const size_t name_start = stat.find('(');
  const size_t name_end = stat.rfind(')');
  if (name_end == std::string_view::npos || name_start > name_end) return {};
  const std::vector<uint64_t> rest = numbers_of(stat.substr(name_end + 1));
  const auto field = [&](size_t number) { return number - 3 < rest.size() ? rest[number - 3] : 0; };
  return ProcessStatus{.name = std::string(stat.substr(name_start + 1, name_end - name_start - 1)),
                       .parent = static_cast<uint32_t>(field(4)),
                       .user_ticks = field(14),
                       .system_ticks = field(15),
                       .start_ticks = field(22),
                       .iowait_ticks = field(42)};
}

std::optional<ProcessStatus> read_process_status(uint32_t pid) {
  return parse_process_status(read_if_there(fmt::format("/proc/{}/stat", pid)));
}

DelayAccounting read_delay_accounting() {
  const std::string setting = read_if_there("/proc/sys/kernel/task_delayacct");
  if (setting.empty()) return DelayAccounting::unknown;
  return trim(setting) == "0" ? DelayAccounting::off : DelayAccounting::on;
}

std::optional<uint64_t> counted_iowait_ticks(const ProcessStatus& status, DelayAccounting accounting) {
  if (accounting == DelayAccounting::off || (accounting == DelayAccounting::unknown && status.iowait_ticks == 0))
    return {};
  return status.iowait_ticks;
}

std::optional<ProcessMemory> read_process_memory(uint32_t pid) {
  const std::vector<uint64_t> pages = numbers_of(read_if_there(fmt::format("/proc/{}/statm", pid)));
  if (pages.size() < 3) return {};
  const uint64_t page = sysconf(_SC_PAGESIZE);
  return ProcessMemory{pages[0] * page, pages[1] * page, pages[2] * page};
}

std::optional<IoBytes> read_process_io(const std::string& folder_in_proc) {
  const std::string text = read_if_there("/proc/" + folder_in_proc + "/io");
  if (text.empty()) return {};
  return IoBytes{labelled_number(text, "read_bytes:"), labelled_number(text, "write_bytes:")};
}

std::map<std::string, IoBytes> read_disk_io() {
  constexpr uint64_t kUnit = 512;  // whatever the device's sector size
  const std::string content = read_if_there("/proc/diskstats");
  std::map<std::string, IoBytes> disks;
  for (std::string_view text = content; !text.empty();) {
    const std::vector<std::string_view> words = words_of(take_line(text));
    if (words.size() < 10) continue;
    disks[std::string(words[2])] = {parse_integer(words[5]).value_or(0) * kUnit,
                                    parse_integer(words[9]).value_or(0) * kUnit};
  }
  return disks;
}

QueueDepth read_queue_depth(const std::string& device) {
  const std::vector<uint64_t> depth = numbers_of(read_if_there("/sys/class/block/" + device + "/inflight"));
  return depth.size() < 2 ? QueueDepth{} : QueueDepth{static_cast<uint32_t>(depth[0]), static_cast<uint32_t>(depth[1])};
}

std::vector<uint32_t> list_processes() {
  std::vector<uint32_t> pids;
  for (const std::string& name : names_in("/proc")) {
    if (const auto pid = parse_integer(name)) pids.push_back(*pid);
  }
  std::sort(pids.begin(), pids.end());
  return pids;
}

std::vector<std::string> list_disks() {
  std::vector<std::string> disks = names_in("/sys/block");
  std::erase_if(disks, [](const auto& name) { return access(("/sys/block/" + name + "/device").c_str(), F_OK) != 0; });
  std::sort(disks.begin(), disks.end());
  return disks;
}

}  // namespace warpglass::profiler
