#include "accelsim/programs/program.h"

#include "base/error.h"
#include "base/leftovers.h"
#include "base/version.h"

namespace warpglass::accelsim {

int run_program(const CommandLine& program, int argc, char** argv) {
  remove_leftovers_on_signals();
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::string first = arguments.empty() ? "" : arguments[0];
  try {
    int status = 0;
    if (first == "-h" || first == "-help" || first == "--help") {
      fmt::print("{}", program.usage);
    } else if (first == "--version") {
      fmt::print("warpglass {}\n", version());
    } else {
      status = program.run(arguments);
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw InputError("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    std::fprintf(stderr, "%s%s\n", program.error_prefix, out_of_memory ? "out of memory" : error.what());
    return program.error_status;
  }
}

}  // namespace warpglass::accelsim
