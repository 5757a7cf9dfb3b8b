// What to change in a kernel or a run, and what that gains.
#pragma once

#include "report/results.h"

namespace warpglass {

struct Advice {
  std::string cause;  // a stable key
  std::string title;
  std::string remedy;
  std::optional<SourceLine> place = {};  // of the worst instruction; its line is 0 if the code does not say
  double time_share = 1;                 // what remains of the time with the cause removed
  bool is_timed = true;                  // otherwise the gain follows from the counters
};

// Launches that repeat share one.
struct KernelAdvice {
  bool is_examined = false;
  std::vector<Advice> list;  // the best first
  std::string near_limit;
  std::vector<std::string> untried;  // the titles of less likely causes, for which no time was left
};

struct RunAdvice {
  std::vector<Advice> list;
  std::vector<std::string> notes;  // on what was not examined
};

}  // namespace warpglass
