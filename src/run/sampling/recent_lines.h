#pragma once

#include <map>

#include "launch/lean_launch.h"

namespace warpglass {

// A rough picture of L2 over a row of nodes: how many bytes ago each run of lines was last touched.
class RecentLines {
 public:
  explicit RecentLines(double l2_bytes) : l2_bytes_(l2_bytes) {}

  // Adds the next node. Gives how many of its bytes are likely still in L2.
  double add(const LaunchWork& work);

 private:
  struct Touch {
    Address start;
    double time;
  };

  double warm_bytes(AddressRange range, double now) const;
  void touch(AddressRange range, double now);

  double l2_bytes_;
  double bytes_so_far_ = 0;
  std::map<Address, Touch> touches_;  // by their ends
};

}  // namespace warpglass
