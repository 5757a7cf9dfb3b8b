#include "capture/graph_dot.h"

#include <cctype>

#include "base/text.h"

namespace warpglass {
namespace {

constexpr size_t kLabelColumns = 100;

// Text for a field of a record label, with line breaks so that a long template name does not make a wide node.
std::string record_text(std::string_view text) {
  std::string escaped;
  size_t column = 0;
  for (const char letter : printable(text)) {
    if (++column > kLabelColumns && letter == ' ') {
      escaped += "\\n";
      column = 0;
      continue;
    }
    if (std::string_view("\"\\{}|<>").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return escaped;
}

bool is_symbol_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}

std::string_view leading_symbol(std::string_view text) {
  size_t length = 0;
  while (length < text.size() && is_symbol_letter(text[length])) ++length;
  return text.substr(0, length);
}

std::string with_demangled_names(std::string_view line) {
  std::string result;
  while (!line.empty()) {
    const std::string_view word = is_symbol_letter(line[0]) ? leading_symbol(line) : line.substr(0, 1);
    result += word.starts_with("_Z") ? record_text(demangle(std::string(word))) : std::string(word);
    line.remove_prefix(word.size());
  }
  return result;
}

std::optional<uint64_t> node_handle_in(std::string_view line) {
  const size_t start = line.find("0x", line.find("node handle"));
  if (start == std::string_view::npos) return std::nullopt;
  return parse_hex(leading_symbol(line.substr(start + 2)));
}

}  // namespace

std::string annotate_graph_dot(std::string_view dot, const std::function<std::string(uint64_t)>& layer_of) {
  std::string result;
  while (!dot.empty()) {
    const std::string_view line = take_line(dot);
    const std::optional<uint64_t> handle = node_handle_in(line);
    const std::string layer = handle && line.starts_with('|') ? layer_of(*handle) : "";
    if (!layer.empty()) result += "| {layer | " + record_text(layer) + "}\n";
    result += with_demangled_names(line) + "\n";
  }
  return result;
}

}  // namespace warpglass
