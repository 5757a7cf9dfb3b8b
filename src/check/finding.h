#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

namespace warpglass::check {

enum class Severity : uint8_t { warning, error };

struct FoundAccess {
  bool writes = false;
  uint32_t offset = 0;
  std::string instruction;
  std::string file;  // empty without line information
  uint32_t line = 0;
  uint64_t block = 0;
  uint32_t warp = 0;
};

struct Finding {
  struct Location {
    std::string space;
    Address address = 0;
    std::optional<uint64_t> block;  // whose shared memory it is
  };

  std::string kind;
  Severity severity = Severity::error;
  std::string message;
  std::string missing;  // the synchronisation; empty for a fault
  std::string kernel;
  // These two are of the first case. The accesses are in the order in which they ran.
  std::vector<FoundAccess> accesses;
  std::optional<Location> location;
  uint64_t count = 1;  // of warps' instructions
  size_t first_launch = 0;
  size_t launches = 1;
};

// What the check of one launch gives.
struct LaunchFindings {
  std::vector<Finding> findings;
  std::vector<std::string> gaps;  // what was not checked, as phrases that follow a count of launches
};

Json to_json(const Finding& finding);
Json to_json(const LaunchFindings& launch);
LaunchFindings read_launch_findings(const Json& json);

}  // namespace warpglass::check
