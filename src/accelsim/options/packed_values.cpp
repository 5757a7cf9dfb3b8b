#include "accelsim/options/packed_values.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace warpglass::accelsim {

std::optional<CacheString> parse_cache_string(const Option& option) {
  if (option.value == "none") return std::nullopt;
  constexpr const char* kWanted = "'none' or a cache such as S:4:128:64,L:T:m:L:L,A:512:8,16:0,32";
  const std::vector<std::string_view> groups = split(option.value, ',');
  const auto field = [&](size_t group, size_t index) {
    if (group >= groups.size() || index >= split(groups[group], ':').size()) option.reject(kWanted);
    return split(groups[group], ':')[index];
  };
  const auto number = [&](size_t group, size_t index) {
    const int64_t value = parse_integer(field(group, index)).value_or(0);
    if (value < 1) option.reject(kWanted);
    return static_cast<double>(value);
  };
  if ((field(0, 0) != "N" && field(0, 0) != "S") || (field(1, 0) != "L" && field(1, 0) != "F")) option.reject(kWanted);
  return CacheString{number(0, 1) * number(0, 2) * number(0, 3) / 1024, number(0, 3), field(1, 0) == "F", number(2, 1),
                     groups.size() > 4 ? number(4, 0) : number(0, 2)};
}

std::map<std::string, double> parse_dram_timing(const Option& option) {
  static const std::vector<std::string_view> names =
      split("nbk CCD RRD RCD RAS RP RC CL WL CDLR WR nbkgrp CCDL RTPL", ' ');
  std::string text = option.value;
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return letter == ';' || letter == ' '; }, ':');
  std::map<std::string, double> timing;
  for (const std::string_view piece : split(text, ':')) {
    if (piece.empty()) continue;
    const size_t equals = piece.find('=');
    const std::optional<double> clocks = parse_real(piece.substr(equals + 1));
    const std::string_view name = equals != piece.npos           ? piece.substr(0, equals)
                                  : timing.size() < names.size() ? names[timing.size()]
                                                                 : "";
    if (!clocks || *clocks < 0 || std::find(names.begin(), names.end(), name) == names.end())
      option.reject("DRAM timings such as nbk=16:CCD=1:RRD=6:RCD=19:RAS=45:RP=19:RC=50:CL=19:WL=6:CDLR=8:WR=21");
    timing[std::string(name)] = *clocks;
  }
  return timing;
}

AddressMap parse_address_map(const Option& option) {
  constexpr std::string_view kChannelBit = "dramid@";
  constexpr const char* kWanted = "an address map such as dramid@8;0000RRRR.RRRRRRRR.RBBBCCCC.BCCSSSSS";
  AddressMap map;
  std::string_view letters = option.value;
  if (letters.starts_with(kChannelBit)) {
    const size_t end = letters.find(';');
    const std::optional<int64_t> bit = parse_integer(letters.substr(kChannelBit.size(), end - kChannelBit.size()));
    if (!bit || end == letters.npos) option.reject(kWanted);
    map.interleave_bytes = std::exp2(*bit);
    letters.remove_prefix(end + 1);
  }
  if (letters.empty() || letters.find_first_not_of("RrBbCcSsDd0.| ") != letters.npos) option.reject(kWanted);
  const auto is_in_row = [](char letter) { return std::string_view("CcSs").find(letter) != std::string_view::npos; };
  map.row_bytes = std::exp2(std::count_if(letters.begin(), letters.end(), is_in_row));
  return map;
}

}  // namespace warpglass::accelsim
