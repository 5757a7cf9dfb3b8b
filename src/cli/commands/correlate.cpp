#include "cli/command.h"

namespace warpglass::cli {
namespace {

const bool correlate_registered =
    register_python_command("correlate", "Compare simulated results with hardware counters");

}  // namespace
}  // namespace warpglass::cli
