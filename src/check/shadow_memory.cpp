#include "check/shadow_memory.h"

#include <algorithm>

namespace warpglass::check {
namespace {

constexpr uint64_t kLeastGarbageBytes = 1 << 20;
constexpr uint64_t kTypicalReleaseBytes = 1024;  // with its clocks

}  // namespace

uint64_t ShadowMemory::bytes() const {
  return pages_.size() * sizeof(Page) + records_.size() * sizeof(AccessRecord) +
         releases_.size() * kTypicalReleaseBytes;
}

ShadowMemory::Page& ShadowMemory::find_page(uint64_t number) {
  const auto [page, is_new] = pages_.try_emplace(number);
  if (is_new) page_numbers_.push_back(number);
  return page->second;
}

History ShadowMemory::add(std::span<const AccessRecord> records) {
  const History history = next_history();
  records_.insert(records_.end(), records.begin(), records.end());
  records_[history].history_length = records.size();
  return history;
}

uint32_t ShadowMemory::add_release(std::shared_ptr<const Release> release) {
  if (!release) return 0;
  if (release != releases_.back()) releases_.push_back(std::move(release));
  return releases_.size() - 1;
}

void ShadowMemory::forget(AddressRange range) {
  for (Address word = range.address; word < range.end(); word += kWordBytes)
    page_of(word).histories[word / kWordBytes % kPageWords] = 0;
}

// The pages stay, since the next block will want the same ones.
void ShadowMemory::clear() {
  for (auto& [number, page] : pages_) page.histories = {};
  records_.assign(1, {});
  releases_.assign(1, nullptr);
  next_collection_bytes_ = std::min(2 * bytes() + kLeastGarbageBytes, budget_bytes_);
}

void ShadowMemory::shrink() {
  for (collect_garbage(); bytes() > budget_bytes_ / 2 && !pages_.empty(); collect_garbage()) {
    has_forgotten_ = true;
    recent_ = {};
    for (size_t count = divide_up<size_t>(pages_.size(), 2); count != 0; --count, page_numbers_.pop_front())
      pages_.erase(page_numbers_.front());
  }
  next_collection_bytes_ = std::min(2 * bytes() + kLeastGarbageBytes, budget_bytes_);
}

void ShadowMemory::collect_garbage() {
  const std::vector<AccessRecord> old_records = std::exchange(records_, {{}});
  const auto old_releases = std::exchange(releases_, {nullptr});
  std::vector<History> new_history(old_records.size());
  std::vector<uint32_t> new_release(old_releases.size());
  for (auto& [number, page] : pages_) {
    for (History& history : page.histories) {
      if (history != 0 && new_history[history] == 0)
        new_history[history] = add({&old_records[history], old_records[history].history_length});
      history = new_history[history];
    }
  }
  for (AccessRecord& record : records_) {
    if (record.release != 0 && new_release[record.release] == 0)
      new_release[record.release] = add_release(old_releases[record.release]);
    record.release = new_release[record.release];
  }
}

}  // namespace warpglass::check
