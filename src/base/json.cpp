#include "base/json.h"

#include "base/limits.h"
#include "base/text.h"

namespace warpglass {
namespace {

// The parser's own way to check this, a callback, makes long arrays of objects slow.
void require_shallow(std::string_view text, const std::string& source) {
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (letter == '\\') ++at;
    if (in_string) continue;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > kDeepestNesting)
      throw InputError("{} is nested more than {} deep", source, kDeepestNesting);
  }
}

// A key whose value is null counts as missing.
const Json* value_of(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found != object.end() && !found->is_null() ? &*found : nullptr;
}

}  // namespace

Json parse_json(std::string_view text, const std::string& source) {
  require_shallow(text, source);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw InputError("{} is not valid JSON: {}", source, printable(trim(reason.substr(reason.find(']') + 1))));
  }
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

JsonFields::JsonFields(const Json& object, std::string source) : object_(object), source_(std::move(source)) {
  if (!object.is_object()) throw InputError("{}: expected a JSON object, not {}", source_, object.type_name());
}

bool JsonFields::has(const char* key) const { return value_of(object_, key) != nullptr; }

const Json& JsonFields::at(const char* key) const {
  const Json* const value = value_of(object_, key);
  if (value == nullptr) throw InputError("{}: the key '{}' is missing", source_, key);
  return *value;
}

void JsonFields::reject(const char* key, const char* wanted) const {
  throw InputError("{}: '{}' must be {}, not {:.60}", source_, key, wanted, trim(dump_json(at(key), -1)));
}

const Json& JsonFields::list(const char* key) const {
  static const Json empty = Json::array();
  if (!has(key)) return empty;
  if (!at(key).is_array()) reject(key, "a list");
  return at(key);
}

const Json& JsonFields::rows_of_counts(const char* key, size_t width) const {
  const Json& rows = list(key);
  for (const Json& row : rows) {
    if (!row.is_array() || row.size() != width ||
        !std::all_of(row.begin(), row.end(), [](const Json& item) { return item.is_number_unsigned(); })) {
      reject(key, "a list of lists of counts");
    }
  }
  return rows;
}

std::string JsonFields::text(const char* key) const {
  if (!at(key).is_string()) reject(key, "text");
  return at(key);
}

uint64_t JsonFields::count(const char* key, uint64_t most) const {
  if (!at(key).is_number_unsigned() || at(key).get<uint64_t>() > most)
    reject(key, fmt::format("a whole number from 0 to {}", most).c_str());
  return at(key);
}

double JsonFields::fraction(const char* key) const {
  if (!at(key).is_number() || at(key) < 0 || at(key) > 1) reject(key, "a number from 0 to 1");
  return at(key);
}

Address JsonFields::address(const char* key) const {
  const std::optional<uint64_t> value = parse_hex(text(key));
  if (!value) reject(key, "a hexadecimal address");
  return *value;
}

bool JsonFields::flag(const char* key) const {
  if (!has(key)) return false;
  if (!at(key).is_boolean()) reject(key, "true or false");
  return at(key);
}

Dim3 JsonFields::dim3(const char* key) const {
  const Json& sizes = at(key);
  const auto is_size = [](const Json& size) { return size.is_number_unsigned() && size.get<uint64_t>() <= UINT32_MAX; };
  if (!sizes.is_array() || sizes.size() != 3 || !std::all_of(sizes.begin(), sizes.end(), is_size))
    reject(key, "three whole numbers");
  return {sizes[0], sizes[1], sizes[2]};
}

LaunchShape JsonFields::shape() const {
  LaunchShape shape = {dim3("grid"), dim3("block")};
  if (has("cluster")) shape.cluster = dim3("cluster");
  shape.cooperative = flag("cooperative");
  shape.registers = count("registers");
  shape.local_bytes = count("local_bytes");
  shape.static_shared_bytes = count("static_shared_bytes");
  shape.dynamic_shared_bytes = count("dynamic_shared_bytes");
  if (has("shared_carveout_percent")) shape.shared_carveout_percent = count("shared_carveout_percent");
  shape.validate(source_);
  return shape;
}

Json to_json(Dim3 dimensions) { return {dimensions.x, dimensions.y, dimensions.z}; }

Json to_json(const LaunchShape& shape) {
  return {{"grid", to_json(shape.grid)},
          {"block", to_json(shape.block)},
          {"cluster", shape.cluster ? to_json(*shape.cluster) : Json()},
          {"cooperative", shape.cooperative},
          {"registers", shape.registers},
          {"static_shared_bytes", shape.static_shared_bytes},
          {"dynamic_shared_bytes", shape.dynamic_shared_bytes},
          {"local_bytes", shape.local_bytes},
          {"shared_carveout_percent", shape.shared_carveout_percent ? Json(*shape.shared_carveout_percent) : Json()}};
}

}  // namespace warpglass
