#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace warpglass::cli {

enum class ExitStatus { done = 0, kernel_failed = 1, bad_input = 2 };

// The part of CLI11 that subcommands use. Its header is slow to compile, so only two files include it.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  void positional(const std::string& name, std::string& value, const std::string& help, bool required = true);
  void positional(const std::string& name, std::vector<std::string>& values, const std::string& help,
                  bool required = true);

  // `names` is "--json" or "-o,--output"; `value_name` is what the help shows after it. An option with no `help` is an
  // older spelling: it works, but is not shown.
  void option(const std::string& names, const std::string& value_name, std::string& value, const std::string& help,
              bool required = false);
  void option(const std::string& names, const std::string& value_name, std::optional<std::string>& value,
              const std::string& help);
  void repeated_option(const std::string& names, const std::string& value_name, std::vector<std::string>& values,
                       const std::string& help);
  void number(const std::string& names, int64_t& value, int64_t least, int64_t most, const std::string& help);
  void choice(const std::string& names, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  void flag(const std::string& names, bool& value, const std::string& help);
  // --kernels, with one syntax and one help in every command.
  void launch_filter(std::string& value);

 private:
  CLI::App& app_;
};

// To add a subcommand, add a row to command_list.cpp, and a file to commands/ or companion/ with a Command and a call
// of register_command. One in Python is `main` in python/warpglass/commands/NAME.py, and parses its own arguments.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  virtual ExitStatus run() = 0;
};

// The subcommands of this executable, by name.
std::map<std::string, std::function<std::unique_ptr<Command>()>>& registered_commands();

template <class CommandType>
bool register_command(const char* name) {
  registered_commands()[name] = [] { return std::make_unique<CommandType>(); };
  return true;
}

}  // namespace warpglass::cli
