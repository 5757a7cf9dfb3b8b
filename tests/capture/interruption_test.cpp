#include "capture/interruption.h"

#include <unistd.h>

#include <csignal>

#include "capture/session.h"
#include "fake_device.h"
#include "support/errors.h"

// An interruption lasts, so each test of one has a process of its own.
namespace warpglass {
namespace {

volatile std::sig_atomic_t program_was_told = 0;

void tell_program(int) { program_was_told = 1; }

// Ctrl-C comes when the emulator first reads memory.
struct InterruptedDevice : FakeDevice {
  void read(Address address, std::span<char> into) override {
    if (reads++ == 0) std::raise(SIGINT);
    FakeDevice::read(address, into);
  }

  int reads = 0;
};

void interrupt_an_emulation(const Path& folder) {
  std::signal(SIGINT, tell_program);
  InterruptedDevice device;
  CaptureSettings settings;
  settings.folder = folder;
  CaptureSession session(settings);
  const bool started = session.start({1, "saxpy"}, device, [&] { return device.launch(); }).has_value();
  const bool wants_more = session.consider("saxpy", {}).has_value();
  fmt::print(stderr, "reads {}, started {}, wants more {}, told {}\n", device.reads, started, wants_more,
             program_was_told != 0);
  _exit(0);
}

TEST(InterruptionDeathTest, StopsAnEmulationHalfwayAndReachesTheProgram) {
  const TemporaryFolder folder;
  EXPECT_EXIT(interrupt_an_emulation(folder.path()), testing::ExitedWithCode(0),
              "reads 1, started false, wants more false, told true");
}

TEST(InterruptionDeathTest, WorkThatNeverStopsEndsWithTheProcess) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a forked child would lack the timer
  const auto never_stop = [] {
    std::signal(SIGINT, tell_program);
    const InterruptionWatch watch;
    std::raise(SIGINT);
    for (;;) pause();
  };
  EXPECT_EXIT(never_stop(), testing::KilledBySignal(SIGINT), "work that cannot stop");
}

TEST(Interruption, TheProgramsOwnChoicesStay) {
  const auto on_interrupt = std::signal(SIGINT, tell_program);
  const auto on_hangup = std::signal(SIGHUP, SIG_IGN);
  {
    const InterruptionWatch outer;
    const InterruptionWatch inner;
    std::raise(SIGHUP);
  }
  EXPECT_FALSE(is_interrupted());
  EXPECT_EQ(std::signal(SIGINT, on_interrupt), tell_program);
  EXPECT_EQ(std::signal(SIGHUP, on_hangup), SIG_IGN);
}

}  // namespace
}  // namespace warpglass
