#include "accelsim/options/mapper.h"

#include <cmath>

#include "base/error.h"

namespace warpglass::accelsim {

void Mapper::set(const Option& from, std::string_view key, std::string_view text) const {
  try {
    gpu.at(key).set(text);
  } catch (const InputError& error) {
    throw InputError("{}{} {}: {}", from.origin, from.name, from.value, error.what());
  }
}

void Mapper::set(const Option& from, std::string_view key, double value) const {
  set(from, key, fmt::format("{:.9g}", value));
}

void Mapper::set_cycles(const Option& from, std::string_view key, double cycles) const {
  set(from, key, std::max(1.0, std::round(cycles)));
}

void Mapper::copy(std::string_view name, std::string_view key) const {
  if (const Option* option = options.take(name)) set(*option, key, option->count());
}

void Mapper::copy_cycles(std::string_view name, std::string_view key) const {
  if (const Option* option = options.take(name)) set_cycles(*option, key, option->count());
}

void Mapper::copy_flag(std::string_view name, std::string_view key) const {
  if (const Option* option = options.take(name)) set(*option, key, option->flag() ? "true" : "false");
}

void Mapper::accept(std::string_view name, std::string_view value) const {
  if (Option* option = options.take(name)) option->honoured = (option->value.empty() ? "1" : option->value) == value;
}

double Mapper::number_or(std::string_view name, double absent) const {
  const Option* option = options.take(name);
  return option != nullptr ? static_cast<double>(option->integer(1)) : absent;
}

bool Mapper::is_on(std::string_view name) const {
  const Option* option = options.take(name);
  return option != nullptr && option->flag();
}

}  // namespace warpglass::accelsim
