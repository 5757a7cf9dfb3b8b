#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/last_act.h"
#include "base/leftovers.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/command.h"
#include "cli/python_handover.h"

namespace warpglass::cli {
namespace {

void print_overview(std::FILE* stream) {
  std::vector<CommandEntry> entries = command_table();
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  fmt::print(stream,
             "Warpglass shows where a GPU program spends its time on NVIDIA Hopper.\n\nUsage: warpglass COMMAND "
             "[ARGUMENTS]\n\n");
  for (const CommandEntry& entry : entries) fmt::print(stream, "  {:<13}{}\n", entry.name, entry.summary);
  fmt::print(stream, "\nStart with `warpglass demo`. `warpglass COMMAND --help` explains one command.\n");
}

const CommandEntry& find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const CommandEntry& entry : command_table()) {
    if (entry.name == name) return entry;
    names.push_back(entry.name);
  }
  throw InputError("unknown command '{}'{}", name, suggestion(name, names));
}

void reject_unknown_option(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  for (const std::string& word : app.remaining()) {
    if (word == "--" || !word.starts_with('-')) continue;
    const std::string name = word.substr(0, word.find('='));
    throw InputError("unknown option '{}'{}", name, suggestion(name, names));
  }
}

// Suites are read by the Python package, which then runs `capture` on each of their programs.
bool captures_suites(const std::vector<std::string>& words) {
  return words[0] == "capture" &&
         std::any_of(words.begin(), std::find(words.begin(), words.end(), "--"), [](const std::string& word) {
           return word.starts_with("-B") || word.starts_with("--benchmark_list");
         });
}

ExitStatus dispatch(const std::vector<std::string>& words) {
  if (words.empty() || words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_overview(words.empty() ? stderr : stdout);
    return words.empty() ? ExitStatus::bad_input : ExitStatus::done;
  }
  if (words[0] == "--version") {
    fmt::print("warpglass {}\n", version());
    return ExitStatus::done;
  }
  const CommandEntry& entry = find_command(words[0]);
  if (!entry.make || captures_suites(words)) hand_over_to_python(words);

  const std::unique_ptr<Command> command = entry.make();
  CLI::App app(entry.summary, "warpglass " + entry.name);
  Arguments arguments(app);
  command->declare(arguments);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend() - 1));
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return ExitStatus::done;
  } catch (const CLI::ParseError& error) {
    reject_unknown_option(app);
    throw InputError("{} (see `warpglass {} --help`)", error.what(), entry.name);
  }
  return command->run();
}

}  // namespace
}  // namespace warpglass::cli

int main(int argc, char** argv) {
  using warpglass::cli::ExitStatus;
  warpglass::remove_leftovers_on_signals();
  const auto report = [](const char* message, ExitStatus status) {
    warpglass::yield_to_ending_signal();
    std::fflush(stdout);
    std::fprintf(stderr, "warpglass: %s\n", message);
    return static_cast<int>(status);
  };
  try {
    const ExitStatus status = warpglass::cli::dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      return report("cannot write to standard output", ExitStatus::bad_input);
    return static_cast<int>(status);
  } catch (const warpglass::KernelError& error) {
    return report(error.what(), ExitStatus::kernel_failed);
  } catch (const std::bad_alloc&) {
    return report("out of memory", ExitStatus::bad_input);
  } catch (const std::exception& error) {
    return report(error.what(), ExitStatus::bad_input);
  }
}
