#include "profiler/events/tracker.h"

#include "profiler/host/proc_files.h"
#include "profiler/support/messages.h"
#include "support/errors.h"

namespace warpglass::profiler {
namespace {

// Its marks are 10 ns apart, and it has run as far as `progress`.
struct SlowStream : StreamTimer {
  struct Mark : StreamMark {
    std::optional<uint64_t> time(bool wait) override {
      return wait || due <= *progress ? std::optional(due) : std::nullopt;
    }
    uint64_t due = 0;
    const uint64_t* progress = nullptr;
  };

  std::shared_ptr<StreamMark> mark(const StreamMark*) override {
    auto made = std::make_shared<Mark>();
    made->due = queued += 10;
    made->progress = &progress;
    return made;
  }
  void renew_anchor() override {}

  uint64_t queued = 0;
  uint64_t progress = 0;
};

TEST(Tracker, AFlushTakesOnlyFinishedRegionsAndTheLastOneWaits) {
  auto stream = std::make_shared<SlowStream>();
  Tracker tracker(Tracker::Domain::GPU, [&](void*) { return stream; });
  tracker.set_recording(true);
  tracker.EndRegion(tracker.BeginRegion("done"));
  tracker.EndRegion(tracker.BeginRegion("running"));
  tracker.BeginRegion("never ended");
  tracker.EndRegion(99);
  stream->progress = 35;

  wire::EventTrace trace;
  tracker.collect(trace, 1000, false);
  tracker.collect(trace, 1000, true);
  ASSERT_EQ(trace.buffers_size(), 2);
  ASSERT_EQ(trace.buffers(0).regions_size(), 1);
  ASSERT_EQ(trace.buffers(1).regions_size(), 1);
  EXPECT_EQ(trace.buffers(0).domain(), wire::TIME_DOMAIN_GPU);
  EXPECT_EQ(trace.buffers(1).regions(0).name(), "running");
  EXPECT_EQ(trace.buffers(1).regions(0).start_timestamp_ns(), 1030);
  EXPECT_EQ(trace.buffers(1).regions(0).end_timestamp_ns(), 1040);
}

TEST(Names, StrayBytesAreReplacedAndRealCharactersKept) {
  EXPECT_EQ(valid_utf8("gr\xc3\xbcn \xf0\x9f\x98\x80"), "gr\xc3\xbcn \xf0\x9f\x98\x80");
  EXPECT_EQ(valid_utf8("\xfc \xc0\x80 \xed\xa0\x80 \xe2\x82"), "? ? ? ?");
}

TEST(ProcessStatus, ANameMayHoldSpacesAndParentheses) {
  const ProcessStatus status =
      parse_process_status("12 (a) (b 3) S 7 0 0 0 -1 0 0 0 0 0 140 15 0 0 20 0 1 0 2200\n").value_or(ProcessStatus{});
  EXPECT_EQ(status.name, "a) (b 3");
  EXPECT_EQ(status.parent, 7);
  EXPECT_EQ(status.user_ticks, 140);
  EXPECT_EQ(status.system_ticks, 15);
  EXPECT_EQ(status.start_ticks, 2200);
}

TEST(ProcessStatus, IowaitIsMissingUnlessTheKernelCountsIt) {
  EXPECT_EQ(counted_iowait_ticks({}, DelayAccounting::on), 0);
  EXPECT_EQ(counted_iowait_ticks({.iowait_ticks = 7}, DelayAccounting::off), std::nullopt);
  EXPECT_EQ(counted_iowait_ticks({}, DelayAccounting::unknown), std::nullopt);
  EXPECT_EQ(counted_iowait_ticks({.iowait_ticks = 7}, DelayAccounting::unknown), 7);
}

}  // namespace
}  // namespace warpglass::profiler
