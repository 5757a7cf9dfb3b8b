#include "run/launch_filter.h"

#include "workload/filter.h"

namespace warpglass {

std::vector<size_t> choose_launches(const std::vector<LaunchInput>& inputs, const std::string& text) {
  const LaunchFilter filter(text);
  std::vector<size_t> chosen;
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (filter.takes_index(index) || (filter.needs_header() && filter.takes_header(inputs[index].load_header())))
      chosen.push_back(index);
  }
  if (chosen.empty()) throw no_launch_matches(text, inputs.size());
  return chosen;
}

}  // namespace warpglass
