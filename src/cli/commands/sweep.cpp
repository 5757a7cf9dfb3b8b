#include "cli/command.h"

namespace warpglass::cli {
namespace {

const bool sweep_registered =
    register_python_command("sweep", "Simulate inputs over GPUs and parameter grids, here or on Slurm");

}  // namespace
}  // namespace warpglass::cli
