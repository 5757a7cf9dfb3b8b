#include "capture/graph_order.h"

#include <set>

namespace warpglass {

std::vector<size_t> dependency_order(size_t count, const std::vector<std::pair<size_t, size_t>>& edges) {
  std::vector<std::vector<size_t>> dependants(count);
  std::vector<size_t> unmet(count);
  for (const auto& [from, to] : edges) {
    dependants[from].push_back(to);
    ++unmet[to];
  }
  std::set<size_t> ready;
  for (size_t node = 0; node < count; ++node) {
    if (unmet[node] == 0) ready.insert(node);
  }
  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const size_t dependant : dependants[order.back()]) {
      if (--unmet[dependant] == 0) ready.insert(dependant);
    }
  }
  return order;
}

}  // namespace warpglass
