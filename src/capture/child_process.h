// Runs the user's program.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace warpglass {

// Returns the wait status, or throws InputError if the command cannot start. Signals are passed on to it.
int run_program(const std::vector<std::string>& command);
// How a program ended, as a sentence; nothing if it succeeded.
std::optional<std::string> describe_failure(int wait_status);

// Makes torch_hook importable, and may have Python run its start-up module. False if it is not beside this program.
bool offer_python_hooks(bool at_start_up);

}  // namespace warpglass
