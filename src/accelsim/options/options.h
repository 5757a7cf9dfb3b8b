#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace warpglass::accelsim {

// One "-name value" of a command line or configuration file. Its readers throw InputError that says where it was set.
struct Option {
  std::string name;  // with its dash
  std::string value;
  std::string origin;  // "file:line: ", or nothing
  bool honoured = false;

  bool flag() const;
  int64_t integer(int64_t least = 0) const;
  // The same, to calculate with.
  double count() const { return static_cast<double>(integer()); }
  // At least `fewest` numbers between separators; any after `most` are not looked at.
  std::vector<double> numbers(char separator, size_t fewest, size_t most, double least = 0) const;
  // Whole numbers between commas. Any after `most` are refused, since they may be the rest of 1,024.
  std::vector<double> counts(size_t fewest, size_t most, int64_t least = 0) const;

  [[noreturn]] void reject(std::string_view wanted) const;
};

// The options of accel-sim.out: read from left to right, with -config files in place, and the last setting wins.
class Options {
 public:
  explicit Options(const std::vector<std::string>& arguments);

  // Marks the option as honoured. Null if it was not given.
  Option* take(std::string_view name);

  // The names of those that nothing took, in the order first given.
  std::vector<std::string> not_honoured() const;

  // The -config files that were read.
  const std::vector<Path>& files() const { return files_; }

 private:
  struct Word {
    std::string text;
    std::string origin;
  };

  static std::vector<Word> read_words(const Path& file);
  void add(const std::vector<Word>& words, const Path& folder, int depth);
  Option* find(std::string_view name);

  std::vector<Option> options_;
  std::vector<Path> files_;
};

}  // namespace warpglass::accelsim
