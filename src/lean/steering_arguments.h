#pragma once

#include "emu/memory/global_memory.h"

namespace warpglass {

// The bytes of a launch's parameters that its trace depends on, told apart into scalars and pointers. Padding, and
// values that are only computed with, are not among them.
class SteeringArguments {
 public:
  // `steers` is by byte.
  SteeringArguments(std::string parameters, std::vector<bool> steers, const emu::LazyMemory& memory);

  // Whether the other launch has the same scalars, and pointers with the same alignment that are equal where these are.
  bool match(const std::string& other) const;
  // Where a launch that matches has the range, which must lie between two cuts.
  AddressRange relocate(AddressRange range, const std::string& other) const;
  // The line at which each pointer's array begins; sorted.
  std::vector<Address> cuts() const;

 private:
  struct Pointer {
    size_t offset;  // in the parameters
    Address value;
    Address allocation_end;
  };

  std::string parameters_;
  std::vector<uint32_t> scalar_bytes_;
  std::vector<Pointer> pointers_;  // by value
};

}  // namespace warpglass
