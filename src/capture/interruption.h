// A program that handles Ctrl-C itself, as Python does, acts on it only once the driver call that we hold up returns.
#pragma once

#include <exception>

namespace warpglass {

// While one exists, a SIGINT, SIGTERM or SIGHUP that the program handles also interrupts capturing. If the watch is
// still there three seconds later, the signal ends the process. They may nest, on one thread at a time.
class InterruptionWatch {
 public:
  InterruptionWatch();
  InterruptionWatch(const InterruptionWatch&) = delete;
  InterruptionWatch& operator=(const InterruptionWatch&) = delete;
  ~InterruptionWatch();
};

// Stays true for the rest of the process.
bool is_interrupted();

inline constexpr const char* kInterruptedReason = "the program was interrupted";

// Not a runtime_error, which would pass for a fault of the launch.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return kInterruptedReason; }
};

inline void throw_if_interrupted() {
  if (is_interrupted()) throw Interrupted();
}

}  // namespace warpglass
