#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/launch_shape.h"

namespace warpglass {

class JsonFields;

struct AddressRange {
  Address address = 0;
  uint64_t bytes = 0;

  Address end() const { return address + bytes; }
  // Past 2^64, once its end is rounded up to a line.
  bool wraps() const { return end() < address || end() + kLineBytes < end(); }
};

// Sorted, with those that touch or overlap made one.
std::vector<AddressRange> joined(std::vector<AddressRange> ranges);

// The instructions from `offset` up to the next entry's came from this line.
struct SourceLine {
  uint32_t offset = 0;
  std::string file;
  uint32_t line = 0;
};

// Of the data that a launch loads from global memory, as it was before the launch.
struct OperandStatistics {
  double toggle_rate =
      0;                  // the share of bits in which neighbouring words differ: 0 for a constant, 0.5 for random bits
  double zero_share = 0;  // of 16-bit words
};

// What a snapshot and its trace both say of a launch.
struct LaunchHeader {
  std::string kernel;  // mangled
  std::string arch = "sm_90a";
  LaunchShape shape;
  std::string tag;  // the layer or region that it ran in
  uint64_t stream = 0;
  std::vector<AddressRange> host_copies;  // copied from the host since the launch before; they warm L2
  std::vector<SourceLine> source_lines;
  std::string torch_operator;                 // with its input shapes, as in "aten::mm([64, 1024], [1024, 1024])"
  std::vector<AddressRange> host_memory;      // sorted: what it touches of the host's memory, over PCIe
  uint32_t sms = 0;                           // the share of its green context; 0 for the whole GPU
  std::optional<OperandStatistics> operands;  // in traces and lean captures, where the values were known
};

LaunchHeader read_launch_header(const JsonFields& fields);
nlohmann::ordered_json to_json(const LaunchHeader& header);
nlohmann::ordered_json to_json(const OperandStatistics& operands);

}  // namespace warpglass
