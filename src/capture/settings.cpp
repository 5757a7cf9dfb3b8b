#include "capture/settings.h"

#include <cctype>
#include <cmath>

#include "base/environment.h"
#include "base/json.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "workload/filter.h"

namespace warpglass {
namespace {

// Calls visit(key, member) for each setting that is always encoded.
template <class Settings, class Visit>
void visit_settings(Settings& settings, const Visit& visit) {
  visit("folder", settings.folder);
  visit("dumps_graphs", settings.dumps_graphs);
  visit("prints_summary", settings.prints_summary);
  visit("launches", settings.launches);
  visit("calls", settings.calls);
  visit("kernels", settings.kernels);
  visit("layers", settings.layers);
  visit("nvtx_ranges", settings.nvtx_ranges);
  visit("profiler_range", settings.profiler_range);
  visit("tracer_filter", settings.tracer_filter);
  visit("most_launches", settings.most_launches);
  visit("most_bytes", settings.most_bytes);
  visit("stops", settings.stops);
  visit("threads", settings.limits.threads);
  visit("instruction_budget", settings.limits.instruction_budget);
  visit("scan_bytes", settings.limits.scan_bytes);
}

std::optional<bool> flag_variable(const char* name) {
  const std::string text = environment_value(name);
  if (trim(text).empty()) return std::nullopt;
  const std::optional<int64_t> number = parse_integer(trim(text));
  if (!number) throw InputError("{} must be 0 or 1, not '{}'", name, printable(text));
  return *number != 0;
}

}  // namespace

std::vector<NumberRange> parse_number_ranges(std::string_view text, std::string_view source) {
  std::vector<NumberRange> ranges;
  for (const auto& [first, last] : parse_ranges_from_one(text, source)) ranges.push_back({first, last});
  return ranges;
}

uint64_t parse_byte_size(std::string_view text, std::string_view source) {
  const size_t digits = std::min(text.find_first_not_of("0123456789. "), text.size());
  std::string unit(trim(text.substr(digits)));
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const std::optional<double> number = parse_real(trim(text.substr(0, digits)));
  int exponent = 0;
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    const bool is_unit = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (number && is_unit && std::ldexp(*number, exponent) < 0x1p63)
      return static_cast<uint64_t>(std::ldexp(*number, exponent));
    exponent += 10;
  }
  throw InputError("{}: '{}' is not a size such as 500M or 2G", source, printable(text));
}

std::string encode_settings(const CaptureSettings& settings) {
  Json json;
  visit_settings(settings, [&](const char* key, const auto& member) { json[key] = member; });
  if (settings.names_operators) json["names_operators"] = true;
  if (settings.is_lean) json["is_lean"] = true;
  if (!settings.launch_filter.empty()) json["launch_filter"] = settings.launch_filter;
  if (settings.starts_on) json["starts_on"] = *settings.starts_on;
  return dump_json(json, -1);
}

CaptureSettings settings_from_tracer_variables() {
  CaptureSettings settings;
  const std::string parent = environment_value("TRACES_FOLDER");
  settings.folder = std::filesystem::absolute(Path(parent) / "traces");
  settings.tracer_filter = environment_value("DYNAMIC_KERNEL_RANGE");
  settings.starts_on = flag_variable("NVBIT_INSTRUMENTATION_ENABLED");
  settings.stops = flag_variable("TERMINATE_UPON_LIMIT").value_or(false);
  settings.profiler_range = !flag_variable("ACTIVE_FROM_START").value_or(true);
  settings.limits.threads = available_cores();
  return settings;
}

CaptureSettings settings_from_environment() {
  const std::string text = environment_value(kSettingsVariable);
  if (text.empty()) return settings_from_tracer_variables();
  const Json json = parse_json(text, kSettingsVariable);
  CaptureSettings settings;
  visit_settings(settings, [&](const char* key, auto& member) { json.at(key).get_to(member); });
  if (json.contains("starts_on")) settings.starts_on = json.at("starts_on").get<bool>();
  settings.names_operators = json.value("names_operators", false);
  settings.is_lean = json.value("is_lean", false);
  settings.launch_filter = json.value("launch_filter", "");
  return settings;
}

}  // namespace warpglass
