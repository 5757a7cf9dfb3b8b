#include "cli/command.h"

namespace warpglass::cli {
namespace {

const bool measure_registered =
    register_python_command("measure", "Collect Nsight Compute's counters for a program's launches");

}  // namespace
}  // namespace warpglass::cli
