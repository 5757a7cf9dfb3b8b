// The one way to start another program.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace warpglass {

struct Invocation {
  std::vector<std::string> words;
  std::map<std::string, std::optional<std::string>> variables;  // changes to our environment; no value removes one
  Path output;                                                  // files for its two streams; empty keeps ours
  Path messages;
};

// The program is looked for on PATH, and starts with no signal blocked. Throws InputError if it cannot start.
pid_t start_process(const Invocation& invocation);
// Returns the wait status.
int wait_for_process(pid_t process);
// Replaces this process, which keeps its streams. Throws as above.
[[noreturn]] void become_process(const Invocation& invocation);

// Runs a compiler or the like. False if it failed.
bool run_to_files(std::vector<std::string> command, const Path& output, const Path& messages);

}  // namespace warpglass
