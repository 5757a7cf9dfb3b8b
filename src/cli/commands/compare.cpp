#include "cli/command.h"

namespace warpglass::cli {
namespace {

const bool compare_registered = register_python_command("compare", "Compare two runs, or two builds of the simulator");

}  // namespace
}  // namespace warpglass::cli
