#include "cli/command.h"

namespace warpglass::cli {
namespace {

const bool sensitivity_registered =
    register_python_command("sensitivity", "Rank hardware parameters by how much a workload's time depends on each");

}  // namespace
}  // namespace warpglass::cli
