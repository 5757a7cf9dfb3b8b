// Every subcommand, in the order of `warpglass --help`.
#pragma once

#include <cstdio>
#include <string>

namespace warpglass::cli {

// Where a subcommand's code is. The companion is a second executable, so that `make demo` need not build it.
enum class Home { simulator, companion, python };
inline constexpr const char* kCompanionName = "warpglass-companion";

struct CommandEntry {
  const char* name;
  Home home;
  const char* summary;
};

// Throws InputError, with the nearest name, if there is none.
const CommandEntry& find_command(const std::string& name);

void print_overview(std::FILE* stream);

}  // namespace warpglass::cli
