#pragma once

#include <string>
#include <vector>

#include "trace/payload.h"

namespace warpglass {

// Builds one warp's stream. A stream is pages of runs; a run is its first instruction's index, its length and its
// active lanes, then for each instruction the lanes that passed its guard (if it has one) and its events (if its class
// has a payload and any lane executed).
class WarpRecorder {
 public:
  static constexpr size_t kPageWords = 2048;

  // `words` is step_words_of(the instruction). Events added next belong to it.
  void step(uint32_t index, uint8_t words, LaneMask active, LaneMask executing) {
    prepare_run(index, active);
    extend_run(index + 1);
    step_in_run(words, executing);
  }

  // The parts of step(), for a caller that knows when instructions follow each other with the same active lanes.
  void prepare_run(uint32_t index, LaneMask active) {
    if (index != state_.next_index || active != state_.active) begin_run(index, active);
  }
  void extend_run(uint32_t next_index) { state_.next_index = next_index; }
  void step_in_run(uint8_t words, LaneMask executing) {
    if (words == kStepPlain) return;
    if ((words & kStepGuardMask) != 0) words_.push_back(executing);
    if ((words & kStepPayload) != 0 && executing != 0) {
      executing_ = executing;
      last_event_ = words_.size();
      words_.push_back(0);
    }
  }

  // Addresses of lanes outside the mask are ignored.
  void add_access(Space space, LaneMask lanes, const LaneAddresses& addresses);
  void add_access(Space space, LaneMask lanes, const uint32_t* addresses);
  // `base` is lane 0's address, whether or not that lane takes part.
  void add_strided_access(Space space, LaneMask lanes, Address base, int16_t stride) {
    begin_access(EventHeader::of_access(space, AccessForm::strided, stride), lanes, base);
  }
  // `base` is the first lane's address; the offsets from it are zero in the lanes outside the mask.
  void add_patterned_access(Space space, LaneMask lanes, Address base, const std::array<uint32_t, kWarpLanes>& offsets,
                            uint64_t hash);
  static uint64_t hash_of(const std::array<uint32_t, kWarpLanes>& offsets);

  template <class Event>
  void add(const Event& event) {
    static_assert(std::has_unique_object_representations_v<Event>, "padding would make traces differ");
    begin_event(EventHeader::of_record(Event::kKind, sizeof event / sizeof(uint32_t)));
    std::memcpy(grow(sizeof event / sizeof(uint32_t)), &event, sizeof event);
  }

  uint64_t instructions() const { return state_.closed_instructions + open_instructions(); }

  // A place between two instructions. Rewinding to it erases a failed iteration of a spin loop; that fails, and changes
  // nothing, if the page has ended since.
  struct Mark {
    size_t words = 0;
    size_t run = 0;
    uint32_t next_index = UINT32_MAX;
    LaneMask active = 0;
    uint64_t closed_instructions = 0;
    uint32_t page = 0;
  };
  Mark mark() const;
  bool rewind(const Mark& mark);

  // Call between instructions, often enough that a page stays near its size. Compresses on the calling thread.
  void end_page_if_full() {
    if (words_.size() >= kPageWords) end_page();
  }
  size_t page_words() const { return words_.size(); }
  // Ends the page without keeping it, for a run that writes no trace.
  void drop_page();

 private:
  friend class BlockRecorder;

  void begin_run(uint32_t index, LaneMask active);
  uint32_t open_instructions() const {
    return state_.next_index == UINT32_MAX ? 0 : state_.next_index - words_[state_.run];
  }
  void close_run();
  void end_page();
  void add_offsets(Space space, LaneMask lanes, Address base, const std::array<uint32_t, kWarpLanes>& offsets);

  uint32_t* grow(size_t count) {
    words_.resize(words_.size() + count);
    return words_.data() + words_.size() - count;
  }

  void begin_event(uint32_t header) {
    if (words_[last_event_] != 0) {
      words_[last_event_] |= EventHeader::kMore;
      last_event_ = words_.size();
      words_.push_back(0);
    }
    words_[last_event_] = header;
  }

  void begin_access(uint32_t header, LaneMask lanes, Address base) {
    begin_event(header | (lanes != executing_ ? EventHeader::kHasLanes : 0) |
                (base >> 32 != 0 ? EventHeader::kHasHigh : 0));
    if (lanes != executing_) words_.push_back(lanes);
    words_.push_back(static_cast<uint32_t>(base));
    if (base >> 32 != 0) words_.push_back(base >> 32);
  }

  Mark state_;
  std::vector<uint32_t> words_;
  size_t last_event_ = 0;
  LaneMask executing_ = 0;
  std::array<uint32_t, 32> patterns_ = {};  // by hash, where in this page a pattern starts
  std::vector<std::string> unwritten_pages_;
};

}  // namespace warpglass
