#pragma once

#include "emu/memory/global_memory.h"

namespace warpglass {

// The bytes of a launch's parameters that its trace depends on, told apart into scalars and pointers. Padding, and
// values that are only computed with, are not among them.
class SteeringArguments {
 public:
  // `steers` is by byte.
  SteeringArguments(std::string parameters, std::vector<bool> steers, const emu::LazyMemory& memory);

  // A pointer that ends a run of touched lines, or begins none, may be a bound: then its distance from the pointer
  // before it counts as a scalar. The runs are sorted.
  void find_bounds(const std::vector<AddressRange>& touched);

  // Whether the other launch has the same scalars, and pointers with the same alignment that are equal where these are.
  bool match(const std::string& other) const;
  // Where a launch that matches has the range, which must lie between two cuts.
  AddressRange relocate(AddressRange range, const std::string& other) const;
  // The address of the array that holds this one, if a pointer leads to it.
  std::optional<Address> array_of(Address address) const;
  // The line at which each pointer's array begins; sorted.
  std::vector<Address> cuts() const;

 private:
  struct Pointer {
    size_t offset;  // in the parameters
    Address value;
    Address allocation_end;
    bool may_be_bound = false;
  };

  const Pointer* pointer_to(Address address) const;

  std::string parameters_;
  std::vector<uint32_t> scalar_bytes_;
  std::vector<Pointer> pointers_;  // by value
};

}  // namespace warpglass
