#pragma once

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/launch_shape.h"

namespace warpglass {

using Json = nlohmann::ordered_json;

// Errors are InputErrors that start with `source` and name the key.
Json parse_json(std::string_view text, const std::string& source);

// Bytes that are not UTF-8 are replaced, so no name can break the file. A negative indent gives one line.
std::string dump_json(const Json& json, int indent = 1);

// Typed reading of one JSON object.
class JsonFields {
 public:
  JsonFields(const Json& object, std::string source);

  bool has(const char* key) const;  // and it is not null
  const Json& at(const char* key) const;
  const Json& list(const char* key) const;                          // empty if absent
  const Json& rows_of_counts(const char* key, size_t width) const;  // a list of lists of that many
  std::string text(const char* key) const;
  uint64_t count(const char* key, uint64_t most = UINT32_MAX) const;
  double fraction(const char* key) const;
  Address address(const char* key) const;
  bool flag(const char* key) const;  // false if absent
  Dim3 dim3(const char* key) const;
  LaunchShape shape() const;

  [[noreturn]] void reject(const char* key, const char* wanted) const;
  const std::string& source() const { return source_; }

 private:
  const Json& object_;
  std::string source_;
};

Json to_json(Dim3 dimensions);
// The keys that JsonFields::shape() reads.
Json to_json(const LaunchShape& shape);

}  // namespace warpglass
