#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace warpglass {

// disassemble(), with its listings kept in the user's cache. Nearly all of its time is the tool's start, so several
// kernels side by side take as long as one.
class ListingCache {
 public:
  // If the tool must run, it also runs on the code that `likely_next` gives, each on a thread of its own.
  std::string listing_of(const std::string& code, const std::function<std::vector<std::string>()>& likely_next);

 private:
  std::map<std::string, std::string> ahead_;  // by code, until they are asked for
};

}  // namespace warpglass
