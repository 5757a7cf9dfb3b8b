#include "run/traces_ahead.h"

#include <gmock/gmock.h>

#include <atomic>

#include "base/error.h"
#include "test_program.h"

namespace warpglass {
namespace {

class MakingTracesAhead : public testing::Test {
 protected:
  MakingTracesAhead() { write_trace(sleeper(10), file_); }

  // `work` comes before the launch's trace is opened.
  void make(const std::vector<size_t>& positions, const std::function<void(size_t, const ProgressCallback&)>& work) {
    ahead.make(positions, 2, nullptr, [&](size_t position, const ProgressCallback& progress) {
      work(position, progress);
      return std::make_unique<TraceFile>(file_);
    });
  }

  TracesAhead ahead;

 private:
  const TemporaryFolder folder_;
  const Path file_ = folder_.path() / "trace";
};

TEST_F(MakingTracesAhead, ALaunchThatFailsOrGoesOnAndOnIsLeftForItsTurn) {
  make({0, 1, 2, 3}, [](size_t position, const ProgressCallback& progress) {
    if (position == 1) throw KernelError("a stray address");
    if (position != 2) return;
    for (;;) progress(0.1);
  });
  for (const size_t position : {0, 1, 2, 3}) {
    EXPECT_TRUE(ahead.has_tried(position));
    EXPECT_EQ(ahead.take(position) != nullptr, position == 0 || position == 3) << position;
  }
}

TEST_F(MakingTracesAhead, NoLaunchIsMadeTwiceAndThoseThatWaitTakeRoom) {
  std::atomic<int> made = 0;
  const size_t room = ahead.room_for(100);
  make({0, 1, 2}, [&](size_t, const ProgressCallback&) { ++made; });
  ahead.take(0);
  make({0, 1, 2, 3, 4}, [&](size_t, const ProgressCallback&) { ++made; });
  EXPECT_EQ(made, 5);
  EXPECT_EQ(ahead.room_for(100), room - 4);
}

}  // namespace
}  // namespace warpglass
