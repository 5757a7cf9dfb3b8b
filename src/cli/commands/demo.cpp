#include "base/embedded_file.h"
#include "cli/simulation_command.h"

namespace warpglass {

std::span<const EmbeddedFile> demo_files();

namespace cli {
namespace {

class Demo : public SimulationCommand {
 public:
  ExitStatus run() override {
    const TemporaryFolder folder;
    for (const EmbeddedFile& file : demo_files()) {
      const Path path = folder.path() / file.name;
      create_folder(path.parent_path());
      write_file(path, file.content);
    }
    return simulate(folder.path());
  }
};

const bool demo_registered = register_command<Demo>("demo");

}  // namespace
}  // namespace cli
}  // namespace warpglass
