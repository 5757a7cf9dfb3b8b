#include "accelsim/options/options.h"

#include <algorithm>
#include <cstring>

#include "accelsim/files/fields.h"
#include "base/text.h"

namespace warpglass::accelsim {
namespace {

constexpr int kDeepestConfig = 16;

bool is_option_name(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0;
}

// Or "-name=value" would pass for an option that is not modelled.
bool is_joined_to_value(std::string_view name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("_:.-", letter) != nullptr;
  };
  return name.ends_with(':') || !std::all_of(name.begin(), name.end(), is_plain);
}

}  // namespace

void Option::reject(std::string_view wanted) const {
  throw InputError("{}{} must be {}, not '{}'", origin, name, wanted, printable(value));
}

bool Option::flag() const {
  if (!value.empty() && value != "0" && value != "1") reject("0 or 1");
  return value != "0";
}

int64_t Option::integer(int64_t least) const {
  const std::optional<int64_t> number = parse_integer(value);
  if (!number || *number < least) reject(fmt::format("a whole number, {} or more", least));
  return *number;
}

std::vector<double> Option::numbers(char separator, size_t fewest, size_t most, double least) const {
  std::vector<double> result;
  bool valid = true;
  for (const std::string_view piece : split(value, separator)) {
    if (result.size() == most) break;
    valid &= result.emplace_back(parse_real(piece).value_or(least - 1)) >= least;
  }
  if (!valid || result.size() < fewest)
    reject(fmt::format("at least {} numbers, each {} or more, separated by '{}'", fewest, least, separator));
  return result;
}

std::vector<double> Option::counts(size_t fewest, size_t most, int64_t least) const {
  std::vector<double> result;
  bool valid = true;
  for (const std::string_view piece : split(value, ',')) {
    const int64_t number = parse_integer(piece).value_or(least - 1);
    valid &= number >= least;
    result.push_back(static_cast<double>(number));
  }
  if (!valid || result.size() < fewest || result.size() > most)
    reject(fmt::format("{}{} whole numbers, each {} or more, separated by ','", most > fewest ? "at least " : "",
                       fewest, least));
  return result;
}

Options::Options(const std::vector<std::string>& arguments) {
  std::vector<Word> words;
  words.reserve(arguments.size());
  for (const std::string& argument : arguments) words.push_back({argument});
  add(words, {}, 0);
}

// A quoted value may span lines; its pieces are joined with one blank.
std::vector<Options::Word> Options::read_words(const Path& file) {
  const std::string text = read_text_file(file);
  std::vector<Word> words;
  bool quoting = false;
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_line(rest);
    for (Fields fields(line.substr(0, line.find('#'))); !fields.at_end();) {
      std::string_view word = fields.word("a word");
      if (!quoting) {
        words.push_back({"", fmt::format("{}:{}: ", file.string(), number)});
        quoting = word.starts_with('"');
        word.remove_prefix(quoting ? 1 : 0);
      }
      if (quoting && word.ends_with('"')) {
        quoting = false;
        word.remove_suffix(1);
      }
      std::string& joined = words.back().text;
      joined.append(joined.empty() || word.empty() ? "" : " ").append(word);
    }
  }
  if (words.empty()) throw InputError("{} holds no options", file.string());
  if (quoting) throw InputError("{}the quotation mark is never closed", words.back().origin);
  return words;
}

void Options::add(const std::vector<Word>& words, const Path& folder, int depth) {
  for (size_t at = 0; at < words.size(); ++at) {
    Option option = {words[at].text, "", words[at].origin};
    if (!is_option_name(option.name))
      throw InputError("{}expected an option such as -gpgpu_n_clusters, found '{}'", option.origin,
                       excerpt(option.name));
    if (is_joined_to_value(option.name))
      throw InputError("{}in '{}', only a plain space may part the option from its value", option.origin,
                       excerpt(option.name));
    if (at + 1 < words.size() && !is_option_name(words[at + 1].text)) option.value = words[++at].text;
    if (option.name != "-config") {
      Option* const earlier = find(option.name);
      (earlier != nullptr ? *earlier : options_.emplace_back()) = std::move(option);
      continue;
    }
    if (option.value.empty()) option.reject("a file");
    if (depth == kDeepestConfig) throw InputError("{}-config files include each other without end", option.origin);
    // Accel-Sim looks in the working folder only; the including file's folder is what people mean otherwise.
    const Path file = std::filesystem::exists(option.value) ? Path(option.value) : folder / option.value;
    files_.push_back(file);
    add(read_words(file), file.parent_path(), depth + 1);
  }
}

Option* Options::find(std::string_view name) {
  const auto found =
      std::find_if(options_.begin(), options_.end(), [&](const Option& one) { return one.name == name; });
  return found != options_.end() ? &*found : nullptr;
}

Option* Options::take(std::string_view name) {
  Option* const option = find(name);
  if (option != nullptr) option->honoured = true;
  return option;
}

std::vector<std::string> Options::not_honoured() const {
  std::vector<std::string> names;
  for (const Option& option : options_) {
    if (!option.honoured) names.push_back(printable(option.name));
  }
  return names;
}

}  // namespace warpglass::accelsim
