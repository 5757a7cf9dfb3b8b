#include "emu/memory/device_heap.h"

#include <algorithm>
#include <cstring>

#include "emu/fault.h"
#include "launch/system_calls.h"

namespace warpglass::emu {
namespace {

// The heap starts with its size, the bytes handed out from its top, the blocks in use, and a list of free blocks for
// each power of two. A block starts with its size and the next free block, or kHeapBlockInUse.
constexpr Address kHeapSize = kDeviceHeapAddress;
constexpr Address kHeapTop = kHeapSize + 8;
constexpr Address kHeapBlocksInUse = kHeapTop + 8;
constexpr Address kHeapFreeLists = kHeapBlocksInUse + 8;
constexpr int kHeapFreeListCount = 61;
constexpr Address kFirstHeapBlock = kHeapFreeLists + 8 * kHeapFreeListCount;
constexpr uint64_t kHeapHeaderBytes = 16;
constexpr uint64_t kHeapBlockInUse = 0xa110'ca7e'd000'0001;

struct HeapWords {
  GlobalPort& memory;

  uint64_t get(Address address) const {
    uint64_t word = 0;
    memory.for_each_piece(address, sizeof word, {.loads = true},
                          [&](const char* at, uint64_t, uint64_t bytes) { std::memcpy(&word, at, bytes); });
    return word;
  }

  void set(Address address, uint64_t word) const {
    memory.for_each_piece(address, sizeof word, {.stores = true},
                          [&](char* at, uint64_t, uint64_t bytes) { std::memcpy(at, &word, bytes); });
  }

  static Address free_list_of(uint64_t bytes) {
    return kHeapFreeLists + 8 * std::min<uint64_t>(std::bit_width(bytes), kHeapFreeListCount - 1);
  }

  Address take_free_block(Address list, uint64_t bytes) const {
    for (Address link = list, block = 0; (block = get(link)) != 0; link = block + 8) {
      if (get(block) < bytes) continue;
      set(link, get(block + 8));
      return block;
    }
    return 0;
  }

  Address take_from_top(uint64_t bytes, uint64_t heap_bytes) const {
    const Address block = kFirstHeapBlock + get(kHeapTop);
    if (block + kHeapHeaderBytes + bytes > kDeviceHeapAddress + heap_bytes) return 0;
    set(kHeapTop, get(kHeapTop) + kHeapHeaderBytes + bytes);
    set(block, bytes);
    return block;
  }
};

}  // namespace

Address allocate_on_heap(GlobalPort& memory, uint64_t bytes) {
  const HeapWords heap = {memory};
  const uint64_t heap_bytes = heap.get(kHeapSize) != 0 ? heap.get(kHeapSize) : kDefaultDeviceHeapBytes;
  if (bytes > heap_bytes) return 0;
  bytes = round_up<uint64_t>(std::max<uint64_t>(bytes, 1), kHeapHeaderBytes);
  Address list = HeapWords::free_list_of(bytes);
  Address block = heap.take_free_block(list, bytes);
  if (block == 0) block = heap.take_from_top(bytes, heap_bytes);
  while (block == 0 && (list += 8) < kFirstHeapBlock) block = heap.take_free_block(list, bytes);
  if (block == 0) return 0;
  heap.set(block + 8, kHeapBlockInUse);
  heap.set(kHeapBlocksInUse, heap.get(kHeapBlocksInUse) + 1);
  return block + kHeapHeaderBytes;
}

void free_on_heap(GlobalPort& memory, Address pointer) {
  if (pointer == 0) return;
  const HeapWords heap = {memory};
  const Address block = pointer - kHeapHeaderBytes;
  if (block - kFirstHeapBlock >= heap.get(kHeapTop) || block % kHeapHeaderBytes != 0 ||
      heap.get(block + 8) != kHeapBlockInUse)
    throw KernelFault(Fault::stray_address, "it frees {:#x}, which malloc did not give, or is free already", pointer);
  const Address list = HeapWords::free_list_of(heap.get(block));
  heap.set(block + 8, heap.get(list));
  heap.set(list, block);
  heap.set(kHeapBlocksInUse, heap.get(kHeapBlocksInUse) - 1);
  // Free blocks never merge, so an empty heap starts afresh.
  if (heap.get(kHeapBlocksInUse) != 0) return;
  for (Address word = kHeapTop; word < kFirstHeapBlock; word += 8) heap.set(word, 0);
}

bool may_use_heap(const Program& program, const ConstantBanks& banks) {
  return std::ranges::any_of(std::array{system_call_address("malloc"), system_call_address("free")}, [&](Address call) {
    const auto is_in_bank = [&](const auto& bank) {
      return bank.first != 0 && memmem(bank.second.data(), bank.second.size(), &call, sizeof call) != nullptr;
    };
    const auto is_named_by = [&](const Instruction& instruction) {
      return std::ranges::any_of(instruction.operands, [&](const Operand& operand) {
        return operand.is(OperandKind::integer) && static_cast<uint32_t>(operand.value) == call;
      });
    };
    return std::ranges::any_of(banks, is_in_bank) || std::ranges::any_of(program.instructions, is_named_by);
  });
}

}  // namespace warpglass::emu
