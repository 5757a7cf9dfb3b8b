#include "emu/instructions/device_printf.h"

#include <bit>
#include <cstdio>

#include "base/units.h"

namespace warpglass::emu {
namespace {

constexpr size_t kMostConversionBytes = 8192;

template <class T>
std::string print_one(const std::string& conversion, T value) {
  char text[kMostConversionBytes];
  return std::snprintf(text, sizeof text, conversion.c_str(), value) < 0 ? conversion : text;
}

}  // namespace

Printed format_like_device(std::string_view format, const PrintArguments& arguments) {
  Printed printed;
  uint32_t offset = 0;
  const auto next = [&](uint32_t bytes) {
    ++printed.arguments;
    offset = round_up(offset, bytes) + bytes;
    return arguments.read(offset - bytes, bytes);
  };
  for (;;) {
    const size_t start = format.find('%');
    const size_t size_at =
        start == std::string_view::npos ? start : format.find_first_not_of("#-+ .*0123456789", start + 1);
    const size_t type_at = format.find_first_not_of("hl", size_at);
    printed.text += format.substr(0, type_at == std::string_view::npos ? type_at : start);
    if (type_at == std::string_view::npos) return printed;

    std::string conversion;
    for (const char letter : format.substr(start, size_at - start))
      conversion += letter == '*' ? std::to_string(static_cast<int32_t>(next(4))) : std::string(1, letter);
    const char type = format[type_at];
    const auto is_among = [type](std::string_view types) { return types.find(type) != std::string_view::npos; };
    if (is_among("diouxX") && format[size_at] == 'l') {
      printed.text += print_one(conversion + "ll" + type, static_cast<long long>(next(8)));
    } else if (is_among("diouxXc")) {
      const char* const size = format[size_at] == 'h' && type != 'c' ? "h" : "";
      printed.text += print_one(conversion + size + type, static_cast<int>(next(4)));
    } else if (is_among("eEfFgGaA")) {
      printed.text += print_one(conversion + type, std::bit_cast<double>(next(8)));
    } else if (type == 'p') {
      printed.text += print_one(conversion + type, reinterpret_cast<void*>(next(8)));
    } else if (type == 's') {
      printed.text += print_one(conversion + type, arguments.read_text(next(8)).c_str());
    } else {
      printed.text += type == '%' ? "%" : format.substr(start, type_at + 1 - start);
    }
    format.remove_prefix(type_at + 1);
  }
}

}  // namespace warpglass::emu
