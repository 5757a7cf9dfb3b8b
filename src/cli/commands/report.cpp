#include "cli/command.h"

namespace warpglass::cli {
namespace {

const bool report_registered = register_python_command("report", "Write a page that explains what limits each kernel");

}  // namespace
}  // namespace warpglass::cli
