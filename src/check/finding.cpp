#include "check/finding.h"

#include "base/text.h"

namespace warpglass::check {

Json to_json(const Finding& finding) {
  Json json = {{"severity", finding.severity == Severity::error ? "error" : "warning"},
               {"kind", finding.kind},
               {"message", finding.message},
               {"missing", finding.missing},
               {"kernel", finding.kernel},
               {"demangled_kernel", demangle(finding.kernel)},
               {"launch", finding.first_launch},
               {"launches", finding.launches},
               {"count", finding.count},
               {"space", nullptr},
               {"address", nullptr},
               {"block", nullptr},
               {"accesses", Json::array()}};
  if (const auto& location = finding.location) {
    json["space"] = location->space;
    json["address"] = fmt::format("{:#x}", location->address);
    if (location->block) json["block"] = *location->block;
  }
  for (const FoundAccess& access : finding.accesses) {
    json["accesses"].push_back({{"writes", access.writes},
                                {"offset", access.offset},
                                {"instruction", access.instruction},
                                {"file", access.file},
                                {"line", access.line},
                                {"block", access.block},
                                {"warp", access.warp}});
  }
  return json;
}

Json to_json(const LaunchFindings& launch) {
  Json json = {{"findings", Json::array()}, {"gaps", launch.gaps}};
  for (const Finding& finding : launch.findings) json["findings"].push_back(to_json(finding));
  return json;
}

LaunchFindings read_launch_findings(const Json& json) {
  LaunchFindings launch = {.gaps = json["gaps"]};
  for (const Json& item : json["findings"]) {
    Finding& finding = launch.findings.emplace_back(
        Finding{item["kind"], item["severity"] == "error" ? Severity::error : Severity::warning, item["message"],
                item["missing"], item["kernel"]});
    finding.count = item["count"];
    if (!item["space"].is_null()) {
      finding.location = {item["space"], JsonFields(item, "a finding").address("address")};
      if (!item["block"].is_null()) finding.location->block = item["block"].get<uint64_t>();
    }
    for (const Json& access : item["accesses"])
      finding.accesses.push_back({access["writes"], access["offset"], access["instruction"], access["file"],
                                  access["line"], access["block"], access["warp"]});
  }
  return launch;
}

}  // namespace warpglass::check
