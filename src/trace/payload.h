// How events are laid out in a warp's stream of 32-bit words, and views that read them in place.
#pragma once

#include <cstring>
#include <optional>

#include "trace/events.h"

namespace warpglass {

enum class AccessForm : uint8_t {
  strided,           // lane l is at base + l * stride
  new_pattern,       // a 64-bit hash and 32 signed offsets from the base follow
  repeated_pattern,  // as an earlier pattern of this page
  scattered,         // 32 whole addresses follow
};

// The first word of an event.
struct EventHeader {
  static constexpr uint32_t kMore = 1 << 3;      // another event of this instruction follows
  static constexpr uint32_t kHasLanes = 1 << 9;  // a mask follows; else the lanes are the executing ones
  static constexpr uint32_t kHasHigh = 1 << 10;  // the base has a high word
  static constexpr uint32_t kPatternWords = 2 + kWarpLanes;

  uint32_t bits;

  static uint32_t of_record(EventKind kind, uint32_t words) { return static_cast<uint32_t>(kind) | words << 16; }
  static uint32_t of_access(Space space, AccessForm form, uint16_t small) {
    return of_record(EventKind::access, small) | static_cast<uint32_t>(form) << 4 | static_cast<uint32_t>(space) << 6;
  }

  EventKind kind() const { return static_cast<EventKind>(bits & 7); }
  bool more() const { return (bits & kMore) != 0; }
  AccessForm form() const { return static_cast<AccessForm>(bits >> 4 & 3); }
  Space space() const { return static_cast<Space>(bits >> 6 & 7); }
  // A stride, the words back to a pattern, or the words of another kind of event.
  uint16_t small() const { return bits >> 16; }
  uint32_t prefix_words() const { return 2 + (bits >> 9 & 1) + (bits >> 10 & 1); }
  uint32_t words() const {
    if (kind() != EventKind::access) return 1 + small();
    return prefix_words() + (form() == AccessForm::new_pattern ? kPatternWords
                             : form() == AccessForm::scattered ? 2 * kWarpLanes
                                                               : 0);
  }
};

// The addresses of one warp-wide memory access.
class Access {
 public:
  Access(const uint32_t* at, LaneMask executing) : header_{*at} {
    const uint32_t* word = at + 1;
    lanes_ = (header_.bits & EventHeader::kHasLanes) != 0 ? *word++ : executing;
    base_ = *word++;
    if ((header_.bits & EventHeader::kHasHigh) != 0) base_ |= Address{*word++} << 32;
    tail_ = header_.form() == AccessForm::repeated_pattern ? at - header_.small() : word;
  }

  Space space() const { return header_.space(); }
  LaneMask lanes() const { return lanes_; }
  Address base() const { return base_; }
  bool is_strided() const { return header_.form() == AccessForm::strided; }
  bool is_scattered() const { return header_.form() == AccessForm::scattered; }
  int32_t stride() const { return static_cast<int16_t>(header_.small()); }

  // Equal for accesses whose lanes lie alike around their bases, and for some others. Not for scattered ones.
  uint64_t layout_key() const { return is_strided() ? header_.small() : wide(0); }

  Address address(int lane) const {
    if (is_strided()) return base_ + int64_t{stride()} * lane;
    return is_scattered() ? wide(lane) : base_ + static_cast<int32_t>(tail_[2 + lane]);
  }

 private:
  friend class AccessLayout;

  uint64_t wide(int index) const { return tail_[2 * index] | uint64_t{tail_[2 * index + 1]} << 32; }

  EventHeader header_;
  LaneMask lanes_;
  Address base_;
  const uint32_t* tail_;
};

// How the lanes of an access lay around its base, kept to tell exactly whether another's do. Not for scattered ones.
class AccessLayout {
 public:
  AccessLayout() = default;
  explicit AccessLayout(const Access& access) : lanes_(access.lanes()), stride_(stride_of(access)) {
    if (!access.is_strided()) std::memcpy(offsets_.data(), access.tail_ + 2, sizeof offsets_);
  }

  bool matches(const Access& access) const {
    if (lanes_ != access.lanes() || stride_ != stride_of(access)) return false;
    if (access.is_strided()) return true;
    uint32_t differences = 0;
#pragma GCC unroll 8
    for (int lane = 0; lane < kWarpLanes; ++lane) differences |= offsets_[lane] ^ access.tail_[2 + lane];
    return differences == 0;
  }

 private:
  static constexpr int32_t kNone = INT32_MIN, kPatterned = INT32_MAX;

  static int32_t stride_of(const Access& access) { return access.is_strided() ? access.stride() : kPatterned; }

  LaneMask lanes_ = 0;
  int32_t stride_ = kNone;
  std::array<uint32_t, kWarpLanes> offsets_ = {};
};

// The events of one executed instruction, taken in the order that they were recorded.
class Payload {
 public:
  Payload() = default;
  Payload(const uint32_t* first, LaneMask executing) : at_(first), executing_(executing) {}

  EventKind next_kind() const { return at_ == nullptr ? EventKind::none : EventHeader{*at_}.kind(); }

  // Each gives nothing, and stays put, if the next event is of another kind.
  std::optional<Access> take_access() {
    if (next_kind() != EventKind::access) return std::nullopt;
    return Access(advance(), executing_);
  }

  template <class Event>
  std::optional<Event> take() {
    if (next_kind() != Event::kKind || EventHeader{*at_}.small() * sizeof(uint32_t) != sizeof(Event))
      return std::nullopt;
    Event event;
    std::memcpy(static_cast<void*>(&event), advance() + 1, sizeof event);
    return event;
  }

 private:
  const uint32_t* advance() {
    const uint32_t* const event = at_;
    const EventHeader header{*event};
    at_ = header.more() ? event + header.words() : nullptr;
    return event;
  }

  const uint32_t* at_ = nullptr;
  LaneMask executing_ = 0;
};

// What a stream holds for each execution of an instruction, beyond its place in a run.
enum StepWords : uint8_t { kStepPlain = 0, kStepGuardMask = 1, kStepPayload = 2 };

struct Instruction;
uint8_t step_words_of(const Instruction& instruction);

}  // namespace warpglass
