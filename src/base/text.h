#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass {

std::string_view trim(std::string_view text);

// The pieces between separators, each trimmed. Empty text gives none.
std::vector<std::string_view> split(std::string_view text, char separator);

// Removes and returns the first line of `text`.
std::string_view take_line(std::string_view& text);

// Text as editors save it, made plain: UTF-8, no byte-order mark, and lines that end in "\n".
std::string clean_text(std::string text);

// Decimal, or hexadecimal after "0x", with an optional sign. The whole text must be the number.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<uint64_t> parse_hex(std::string_view text);
std::optional<double> parse_real(std::string_view text);

// "; did you mean 'x'?" for the candidate nearest to a mistyped name, or nothing if none is near.
std::string suggestion(std::string_view mistyped, const std::vector<std::string>& candidates);

// The C++ name behind a mangled one; anything else comes back unchanged.
std::string demangle(const std::string& name);

// 1234567 as "1,234,567".
std::string with_commas(uint64_t value);

// Replaces control characters, so that users' text cannot drive a terminal.
std::string printable(std::string_view text);

}  // namespace warpglass
