// The structures that are tuned for the host, each against a plain statement of what it does.
#include <gmock/gmock.h>

#include <list>
#include <random>

#include "model/engine/inbox.h"
#include "model/memory/sectored_cache.h"
#include "model/sm/load_store/coalescing.h"
#include "model/sm/load_store/shared_banks.h"
#include "trace/warp_recorder.h"

namespace warpglass {
namespace {

// Which of the two sorts runs depends on the count and the lookahead. The later windows make the ring grow.
TEST(Inbox, GivesMessagesByReceiverThenTimeThenSenderThenOrderOfSending) {
  std::mt19937 random;
  for (const auto& [count, lookahead] : {std::pair(30U, 3U), {5000U, 40U}, {500U, 100000U}}) {
    Inbox inbox(7, 5);
    std::map<Window, std::vector<std::tuple<uint32_t, Cycle, UnitId, uint32_t>>> expected;
    for (uint32_t number = 0; number < count; ++number) {
      const Window window = std::array{2, 3, 40}[random() % 3];
      const uint32_t receiver = random() % 3 * 2;
      const Cycle time = (window + 1) * lookahead - 1 - random() % 3;
      const UnitId sender = random() % 7;
      inbox.file({.time = time | Cycle{receiver} << kReceiverShift, .tag = MessageTag(number), .source = sender},
                 window, 1);
      expected[window].emplace_back(receiver, time, sender, number);
    }
    for (Window before = 1; auto& [window, messages] : expected) {
      EXPECT_EQ(inbox.next_window(std::exchange(before, window)), window);
      EXPECT_EQ(inbox.count_in(window), messages.size());
      const std::span<const Message> mail = inbox.take(window, lookahead);
      std::vector<std::tuple<uint32_t, Cycle, UnitId, uint32_t>> taken;
      for (const Inbox::Delivery& delivery : inbox.deliveries()) {
        for (const Message& message : mail.subspan(delivery.first, delivery.end - delivery.first))
          taken.emplace_back(delivery.receiver, message.time, message.source, number_of(message.tag));
      }
      std::ranges::sort(messages);
      EXPECT_EQ(taken, messages);
    }
    EXPECT_TRUE(inbox.empty());
  }
}

// So many lines pass through the set that some share a short tag.
TEST(SectoredCache, EvictsTheLeastRecentlyUsedLineWithAnyNumberOfWays) {
  std::mt19937 random;
  for (const uint32_t ways : {1, 3, 4, 16, 20, 64, 100}) {
    SectoredCache cache(ways * kLineBytes, ways, find_policy<Replacement>("l2.replacement", "lru"));
    std::list<uint64_t> by_use;
    for (int turn = 0; turn < 20000; ++turn) {
      const bool repeats = !by_use.empty() && random() % 3 == 0;
      const uint64_t line = repeats ? *std::next(by_use.begin(), random() % by_use.size()) : random() + 1;
      const bool hits = by_use.remove(line) != 0;
      by_use.push_back(line);
      const SectoredCache::Lookup lookup = cache.access(0, LineAddress(line));
      ASSERT_EQ(std::exchange(lookup.line.present, kWholeLine), hits ? kWholeLine : 0);
      ASSERT_EQ(number_of(lookup.evicted.number), by_use.size() > ways ? by_use.front() : 0);
      if (by_use.size() > ways) by_use.pop_front();
    }
    cache.clear();
    EXPECT_EQ(cache.find(0, LineAddress(by_use.back())), nullptr);
  }
}

TEST(CoalescedAccess, RecallsALayoutAtAnotherLineButNotAtAnotherPlaceInIt) {
  const auto lines_from = [](uint32_t base, LaneMask lanes) {
    const std::array words = {EventHeader::of_access(Space::global, AccessForm::strided, 64), base};
    CoalescedAccess coalesced;
    coalesced.of_global(Access(words.data(), lanes), 4);
    std::vector<std::pair<uint64_t, int>> lines;
    for (const LineAccess& line : coalesced.lines()) lines.emplace_back(number_of(line.line), line.sectors);
    return lines;
  };
  using Lines = std::vector<std::pair<uint64_t, int>>;
  EXPECT_EQ(lines_from(1280, 0x7), (Lines{{10, 0x5}, {11, 0x1}}));
  EXPECT_EQ(lines_from(256, 0x7), (Lines{{2, 0x5}, {3, 0x1}}));
  EXPECT_EQ(lines_from(256 + 96, 0x7), (Lines{{2, 0x8}, {3, 0xa}}));
  EXPECT_EQ(lines_from(256, 0x3), (Lines{{2, 0x5}}));
}

TEST(CoalescedAccess, RecallsALayoutWhoseBaseWasBelowZero) {
  for (const Address line : {0, 7}) {
    const Address base = line * kLineBytes - 64;
    const std::array<uint32_t, 3> words = {
        EventHeader::of_access(Space::global, AccessForm::strided, 64) | EventHeader::kHasHigh,
        static_cast<uint32_t>(base), static_cast<uint32_t>(base >> 32)};
    CoalescedAccess coalesced;
    coalesced.of_global(Access(words.data(), 0x2), 4);
    EXPECT_EQ(number_of(coalesced.lines()[0].line), line);
  }
}

TEST(RememberedLayouts, TellApartTwoPatternsWithOneHash) {
  using Offsets = std::array<uint32_t, kWarpLanes>;
  const Offsets two_lines = {0, 0, 0, 0, 0, 0, 384, 0, 384};
  const Offsets four_lines = {0, 0, 0, 0, 0, 128, 0, 384, 256};
  const uint64_t hash = WarpRecorder::hash_of(two_lines);
  ASSERT_EQ(WarpRecorder::hash_of(four_lines), hash);
  for (const auto& [offsets, lines] : {std::pair(two_lines, 2), {four_lines, 4}}) {
    std::vector<uint32_t> words = {EventHeader::of_access(Space::global, AccessForm::new_pattern, 0), 0,
                                   static_cast<uint32_t>(hash), static_cast<uint32_t>(hash >> 32)};
    words.insert(words.end(), offsets.begin(), offsets.end());
    const Access access(words.data(), kAllLanes);
    CoalescedAccess coalesced;
    coalesced.of_global(access, 4);
    EXPECT_EQ(coalesced.lines().size(), lines);
    EXPECT_EQ(SharedBanks(32).cost(access, {.action = Action::load, .merges_equal_addresses = true}).wavefronts, lines);
  }
}

TEST(AddressHash, StartsEachRoundAtItsRemainder) {
  constexpr uint32_t kTargets = 40;
  const auto hash = find_policy<AddressHash>("l2.hash", "polynomial_modulo");
  for (uint64_t round = 1; round < uint64_t{1} << 50; round = 3 * round + 1) {
    uint32_t remainder = 0;
    for (int byte = 4; byte >= -3; --byte) {
      if (byte >= 0) remainder ^= round >> 8 * byte & 0xff;
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * 0x82f63b78;
    }
    EXPECT_EQ(hash.spread(round * kTargets, kTargets), uint64_t{remainder} * kTargets >> 32) << round;
  }
}

}  // namespace
}  // namespace warpglass
