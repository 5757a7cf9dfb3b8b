#pragma once

#include <functional>

namespace warpglass {

// Work that is done exactly once, by finish() or else when a signal ends the program, which waits for it. Then it runs
// on a thread of its own beside all others, one of which may hold stdout or stderr for good. A second Ctrl-C does not
// wait. There is one at a time, and it needs remove_leftovers_on_signals().
class LastAct {
 public:
  explicit LastAct(std::function<void()> on_signal);
  LastAct(const LastAct&) = delete;
  LastAct& operator=(const LastAct&) = delete;
  ~LastAct();

  // Does this in its place, and makes signals wait meanwhile.
  void finish(const std::function<void()>& instead);
};

// Never returns once a signal is ending the program. Tidying takes files from under the other threads, whose errors
// then say nothing of use.
void yield_to_ending_signal();

}  // namespace warpglass
