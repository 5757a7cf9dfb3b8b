#include "cli/command.h"

namespace warpglass::cli {
namespace {

const bool tune_registered = register_python_command("tune", "Measure the GPU at hand and write its GPU file");

}  // namespace
}  // namespace warpglass::cli
