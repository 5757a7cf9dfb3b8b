// Answers python/warpglass/native_calls.py, so that no rule is written in both languages.
#include <map>

#include "base/json.h"
#include "base/kernel_names.h"
#include "base/text.h"
#include "gpu/gpu_file.h"
#include "report/stalls.h"
#include "report/unit_kinds.h"
#include "workload/filter.h"

namespace warpglass {
namespace {

Json kernel_names(const Json& arguments) {
  const std::string name = arguments.at(0);
  return {demangle(name), plain_kernel_name(name), kernel_name_with_functor(name)};
}

LaunchFilter filter_from(const Json& option, const Json& value) {
  if (option == "--launches") return LaunchFilter::of_numbers_from_one(value.get<std::string>());
  if (option == "--kernel") return LaunchFilter::of_name_parts(value.get<std::vector<std::string>>());
  return LaunchFilter(value.get<std::string>());
}

Json filter_items(const Json& arguments) {
  const LaunchFilter filter = filter_from(arguments.at(0), arguments.at(1));
  return {filter.ranges(), filter.names(), filter.tags()};
}

Json filter_takes(const Json& arguments) {
  const LaunchFilter filter = filter_from(arguments.at(0), arguments.at(1));
  Json answers = Json::array();
  for (const Json& launch : arguments.at(2)) answers.push_back(filter.takes(launch.at(0), launch.at(1), launch.at(2)));
  return answers;
}

Json stalls(const Json& arguments) {
  Json shares = Json::object();
  for (const Share& share : stall_shares(arguments.at(0).get<std::map<std::string, double>>()))
    shares[share.name] = share.fraction;
  return shares;
}

Json units(const Json&) { return units_json(load_gpu(kDefaultGpu)); }

const std::map<std::string_view, Json (*)(const Json&)> kFunctions = {{"kernel_names", kernel_names},
                                                                      {"filter_items", filter_items},
                                                                      {"filter_takes", filter_takes},
                                                                      {"stall_shares", stalls},
                                                                      {"units", units}};

}  // namespace
}  // namespace warpglass

// Takes a JSON list of arguments. The reply has "value" or "error", and lasts until this thread's next call.
extern "C" [[gnu::visibility("default")]] const char* warpglass_call(const char* function, const char* arguments) {
  using namespace warpglass;
  thread_local std::string reply;
  try {
    reply = dump_json({{"value", kFunctions.at(function)(parse_json(arguments, function))}}, -1);
  } catch (const std::exception& error) {
    reply = dump_json({{"error", error.what()}}, -1);
  }
  return reply.c_str();
}
