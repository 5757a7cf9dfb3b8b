#include "emu/memory/store_ledger.h"

#include <algorithm>

#include "emu/machine/block.h"

namespace warpglass::emu {
namespace {

constexpr Address kWordBytes = 4;

uint64_t identity_of(const Warp& warp) { return warp.block->index * 64 + warp.index; }

}  // namespace

void StoreLedger::record_waits(Warp& warp, const std::vector<Address>& addresses, uint32_t bytes) {
  for (auto lane = addresses.begin(); lane != addresses.end(); ++lane) {
    if (std::find(addresses.begin(), lane, *lane) != lane) continue;
    for (Address word = *lane / kWordBytes * kWordBytes; word < *lane + bytes; word += kWordBytes) {
      const auto found = words_.find(word);
      if (found == words_.end() || found->second.writer == identity_of(warp)) continue;
      warp.recorder->add(StoreWait{word, found->second.stores});
      awaited_.insert(word);
    }
  }
}

uint64_t StoreLedger::stores_at(const std::vector<Address>& addresses, uint32_t bytes) const {
  uint64_t stores = 0;
  for (const Address address : addresses) {
    for (Address word = address / kWordBytes * kWordBytes; word < address + bytes; word += kWordBytes) {
      if (const auto found = words_.find(word); found != words_.end()) stores += found->second.stores;
    }
  }
  return stores;
}

void StoreLedger::count_stores(Warp& warp, const std::vector<Address>& addresses, bool provisional) {
  written_ = true;
  if (!counts_) return;
  for (const Address address : addresses) warp.uncounted_words.push_back(address / kWordBytes * kWordBytes);
  if (!provisional) settle(warp);
}

void StoreLedger::settle(Warp& warp) { settle(warp.uncounted_words, identity_of(warp)); }

void StoreLedger::settle(std::vector<Address>& words, uint64_t writer) {
  for (const Address address : words) {
    Word& word = words_[address];
    word.writer = word.stores++ == 0 || word.writer == writer ? writer : kSeveralWriters;
  }
  all_stores_ += words.size();
  words.clear();
}

}  // namespace warpglass::emu
