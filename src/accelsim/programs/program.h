#pragma once

#include <string>
#include <vector>

namespace warpglass::accelsim {

struct CommandLine {
  const char* usage;
  const char* error_prefix;
  int error_status;
  int (*run)(const std::vector<std::string>& arguments);
};

// Answers --help and --version, and turns an exception into a message and a status.
int run_program(const CommandLine& program, int argc, char** argv);

}  // namespace warpglass::accelsim
