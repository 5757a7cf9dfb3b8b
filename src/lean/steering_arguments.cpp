#include "lean/steering_arguments.h"

#include <algorithm>
#include <cstring>

namespace warpglass {
namespace {

Address word_at(const std::string& parameters, size_t offset) {
  Address word = 0;
  std::memcpy(&word, parameters.data() + offset, sizeof word);
  return word;
}

Address line_start(Address address) { return address / kLineBytes * kLineBytes; }

}  // namespace

SteeringArguments::SteeringArguments(std::string parameters, std::vector<bool> steers, const emu::LazyMemory& memory)
    : parameters_(std::move(parameters)) {
  for (size_t offset = 0; offset + sizeof(Address) <= parameters_.size(); offset += sizeof(Address)) {
    const Address value = word_at(parameters_, offset);
    const std::optional<AddressRange> allocation = steers[offset] ? memory.allocation_at(value) : std::nullopt;
    if (!allocation) continue;
    pointers_.push_back({offset, value, allocation->end()});
    std::fill_n(steers.begin() + static_cast<ptrdiff_t>(offset), sizeof(Address), false);
  }
  std::ranges::stable_sort(pointers_, {}, &Pointer::value);
  for (uint32_t offset = 0; offset < parameters_.size(); ++offset) {
    if (steers[offset]) scalar_bytes_.push_back(offset);
  }
}

void SteeringArguments::find_bounds(const std::vector<AddressRange>& touched) {
  for (size_t index = 1; index < pointers_.size(); ++index) {
    Pointer& pointer = pointers_[index];
    if (pointer.value >= pointers_[index - 1].allocation_end) continue;
    const auto run = std::ranges::lower_bound(touched, pointer.value, {}, &AddressRange::end);
    pointer.may_be_bound =
        run == touched.end() || run->address < pointer.value || array_of(run->address) != pointer.value;
  }
}

bool SteeringArguments::match(const std::string& other) const {
  if (other.size() != parameters_.size() ||
      std::ranges::any_of(scalar_bytes_, [&](uint32_t offset) { return other[offset] != parameters_[offset]; }))
    return false;
  for (const Pointer& pointer : pointers_) {
    const Address value = word_at(other, pointer.offset);
    if (value == 0 || (value - pointer.value) % kLineBytes != 0) return false;
    if (pointer.may_be_bound) {
      const Pointer& before = *std::prev(&pointer);
      if (value - word_at(other, before.offset) != pointer.value - before.value) return false;
    }
    for (const Pointer& earlier : std::span(pointers_.data(), &pointer)) {
      if ((earlier.value == pointer.value) != (word_at(other, earlier.offset) == value)) return false;
    }
  }
  return true;
}

// Memory that follows no pointer in its allocation was reached in another way.
const SteeringArguments::Pointer* SteeringArguments::pointer_to(Address address) const {
  const auto next = std::ranges::upper_bound(pointers_, address, {},
                                             [](const Pointer& pointer) { return line_start(pointer.value); });
  return next != pointers_.begin() && address < std::prev(next)->allocation_end ? &*std::prev(next) : nullptr;
}

AddressRange SteeringArguments::relocate(AddressRange range, const std::string& other) const {
  if (const Pointer* const pointer = pointer_to(range.address))
    range.address += word_at(other, pointer->offset) - pointer->value;
  return range;
}

std::optional<Address> SteeringArguments::array_of(Address address) const {
  const Pointer* const pointer = pointer_to(address);
  return pointer != nullptr ? std::optional(pointer->value) : std::nullopt;
}

std::vector<Address> SteeringArguments::cuts() const {
  std::vector<Address> cuts;
  for (const Pointer& pointer : pointers_) cuts.insert(cuts.end(), {line_start(pointer.value), pointer.allocation_end});
  std::ranges::sort(cuts);
  return cuts;
}

}  // namespace warpglass
