#pragma once

#include <yaml-cpp/yaml.h>

#include <string_view>

namespace warpglass {

// The one document of a text; null if it has none. Throws InputError, with `source` and the line, for any more.
YAML::Node only_document(const std::string& text, const std::string& source);

// Throws InputError for the first mistake that the parser reports elsewhere, or takes for text.
void reject_slips(std::string_view text, const std::string& source);

}  // namespace warpglass
