#include "cli/command.h"

namespace warpglass::cli {
namespace {

const bool status_registered = register_python_command("status", "List a sweep's jobs, or print its tables");

}  // namespace
}  // namespace warpglass::cli
