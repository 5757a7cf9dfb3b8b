#include "gpu/parameter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace warpglass {

Parameter::Parameter(ParameterGroup* group, const char* name, const char* unit, const char* meaning, double least,
                     double most)
    : group_name_(group->name_), name_(name), unit_(unit), meaning_(meaning), least_(least), most_(most) {
  group->offsets_.push_back(reinterpret_cast<char*>(this) - reinterpret_cast<char*>(group));
}

void ParameterGroup::append_to(std::vector<Parameter*>& parameters) {
  for (const std::ptrdiff_t offset : offsets_)
    parameters.push_back(reinterpret_cast<Parameter*>(reinterpret_cast<char*>(this) + offset));
}

void Parameter::parse(std::string_view text, double& value) const {
  const std::optional<double> number = parse_real(text);
  if (!number || *number < least_ || *number > most_) {
    throw InputError("{} must be a plain number from {} to {} ({}), not '{}'", key(), least_, most_, unit_,
                     printable(text));
  }
  value = *number;
}

void Parameter::parse(std::string_view text, int& value) const {
  double number = 0;
  parse(text, number);
  if (number != std::floor(number)) throw InputError("{} must be a whole number, not '{}'", key(), text);
  value = static_cast<int>(number);
}

void Parameter::parse(std::string_view text, bool& value) const {
  std::string word(text);
  std::transform(word.begin(), word.end(), word.begin(), [](unsigned char c) { return std::tolower(c); });
  const bool on = word == "true" || word == "on" || word == "yes" || word == "1";
  if (!on && word != "false" && word != "off" && word != "no" && word != "0") {
    throw InputError("{} must be true or false, not '{}'", key(), printable(text));
  }
  value = on;
}

void Parameter::parse(std::string_view text, std::vector<int>& values) const {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<int> parsed;
  for (const std::string_view item : split(text, ',')) parse(item, parsed.emplace_back());
  values = std::move(parsed);
}

std::string Parameter::print(double value) { return fmt::format("{}", value); }

std::string Parameter::print(const std::vector<int>& values) { return fmt::format("[{}]", fmt::join(values, ", ")); }

}  // namespace warpglass
