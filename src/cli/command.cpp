#include "cli/command.h"

#include <CLI/CLI.hpp>

namespace warpglass::cli {

void Arguments::positional(const std::string& name, std::string& value, const std::string& help, bool required) {
  app_.add_option(name, value, help)->type_name("")->required(required);
}

void Arguments::positional(const std::string& name, std::vector<std::string>& values, const std::string& help,
                           bool required) {
  // CLI11 would read a vector's "[a,b]" as two values; these are users' words, and stay whole.
  // It then takes only as many words as it expects at least, a number that TakeAll keeps it from insisting on.
  app_.add_option(
          name,
          [&values](const CLI::results_t& words) {
            values = words;
            return true;
          },
          help)
      ->type_name("")
      ->expected(CLI::detail::expected_max_vector_size, CLI::detail::expected_max_vector_size)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->required(required);
}

void Arguments::option(const std::string& names, const std::string& value_name, std::string& value,
                       const std::string& help, bool required) {
  app_.add_option(names, value, help)->type_name(value_name)->required(required);
}

void Arguments::option(const std::string& names, const std::string& value_name, std::optional<std::string>& value,
                       const std::string& help) {
  app_.add_option_function<std::string>(
          names, [&value](const std::string& text) { value = text; }, help)
      ->type_name(value_name);
}

void Arguments::repeated_option(const std::string& names, const std::string& value_name,
                                std::vector<std::string>& values, const std::string& help) {
  app_.add_option(names, values, help)->type_name(value_name)->allow_extra_args(false);
}

void Arguments::number(const std::string& names, int64_t& value, int64_t least, int64_t most, const std::string& help) {
  app_.add_option(names, value, help)->type_name("N")->check(CLI::Range(least, most).description(""));
}

void Arguments::choice(const std::string& names, std::string& value, const std::vector<std::string>& choices,
                       const std::string& help) {
  app_.add_option(names, value, help)->type_name("")->check(CLI::IsMember(choices));
}

void Arguments::flag(const std::string& names, bool& value, const std::string& help) {
  app_.add_flag(names, value, help);
}

void Arguments::launch_filter(std::string& value) {
  option("--kernels", "FILTER", value,
         "Only these launches: indices from 0, ranges, names or tag:LAYER, between commas");
}

std::map<std::string, std::function<std::unique_ptr<Command>()>>& registered_commands() {
  static std::map<std::string, std::function<std::unique_ptr<Command>()>> commands;
  return commands;
}

}  // namespace warpglass::cli
