#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/last_act.h"
#include "base/leftovers.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/command.h"
#include "cli/command_list.h"
#include "cli/python_handover.h"

namespace warpglass::cli {
namespace {

bool is_older_spelling(const CLI::Option* option) { return option->get_description().empty(); }

// CLI11's own hidden options lose their names in errors.
class Help : public CLI::Formatter {
  std::string make_option(const CLI::Option* option, bool is_positional) const override {
    return is_older_spelling(option) ? "" : Formatter::make_option(option, is_positional);
  }
};

void reject_unknown_option(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    if (is_older_spelling(option)) continue;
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

[[noreturn]] void hand_over(Home home, const std::vector<std::string>& words) {
  Invocation program = {{executable_folder() / (home == Home::companion ? kCompanionName : "warpglass")}};
  program.words.insert(program.words.end(), words.begin(), words.end());
  try {
    become_process(home == Home::python ? in_python(words) : program);
  } catch (const InputError& error) {
    throw InputError("`{}` needs {}: {}", words[0], home == Home::python ? "Python" : "what `make build` builds",
                     error.what());
  }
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
  if (captures_suites(words)) hand_over(Home::python, words);
  if (!registered_commands().contains(entry.name)) hand_over(entry.home, words);

  const std::unique_ptr<Command> command = registered_commands().at(entry.name)();
  CLI::App app(entry.summary, "warpglass " + words[0]);
  app.formatter(std::make_shared<Help>());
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
