#include "profiler/command/launch_log.h"

#include <algorithm>
#include <fstream>

#include "base/text.h"

namespace warpglass::profiler {

std::vector<Path> launch_log_files(const Path& folder) {
  std::vector<Path> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".launches") files.push_back(entry.path());
  }
  return files;
}

LaunchLog read_launch_logs(const Path& folder) {
  LaunchLog log;
  for (const Path& file : launch_log_files(folder)) {
    const std::string content = read_file(file);
    std::string_view text = std::string_view(content).substr(0, content.rfind('\n') + 1);
    if (take_line(text) != kLaunchLogHeader) continue;
    const size_t first_kernel = log.kernels.size();
    while (!text.empty()) {
      const std::vector<std::string_view> field = split(take_line(text), '\t');
      if (field.size() != 6) continue;
      const auto number = [&](size_t index) -> uint64_t { return parse_integer(field[index]).value_or(0); };
      if (field[0] == "#kernel") {
        log.kernels.push_back({std::string(field[2]), std::string(field[5])});
      } else if (number(2) < log.kernels.size() - first_kernel) {
        log.launches.push_back({number(0), number(1), first_kernel + number(2), number(4), number(5)});
      }
    }
  }
  std::sort(log.launches.begin(), log.launches.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
  return log;
}

uint64_t count_dropped_records(const Path& folder) {
  uint64_t dropped = 0;
  for (const Path& file : launch_log_files(folder)) {
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with(kDroppedRecordsMark))
        dropped += parse_integer(trim(line.substr(kDroppedRecordsMark.size()))).value_or(0);
    }
  }
  return dropped;
}

}  // namespace warpglass::profiler
