#pragma once

#include <memory>
#include <set>
#include <unordered_map>

#include "capture/marks.h"
#include "capture/settings.h"
#include "capture/tracer_filter.h"

namespace warpglass {

class LaunchFilter;

// The C++ name without its namespaces, template arguments and parameters.
std::string plain_kernel_name(const std::string& mangled);

// Numbers a process's launches, and says which ones the filters want.
class Selection {
 public:
  // Throws InputError for a filter that cannot be read.
  explicit Selection(const CaptureSettings& settings);

  // Takes the next launch. Returns why it is not wanted, or null.
  const char* consider(const std::string& kernel, const Scope& scope);
  // Likewise for a copy, a memset or other work that is no kernel. It takes no number.
  const char* consider_other_work(const Scope& scope);

  uint64_t launches_seen() const { return seen_; }
  // No launch after the last one considered can be wanted.
  bool exhausted() const { return seen_ >= last_launch_ || past_last_call_; }

  // One sentence for each name that matched nothing.
  std::vector<std::string> hints() const;

 private:
  class NameFilter {
   public:
    NameFilter(const char* subject, const std::vector<std::string>& patterns)
        : subject_(subject), patterns_(patterns) {}

    bool is_set() const { return !patterns_.empty(); }
    bool accepts(const std::string& name);
    void note_kernel(const std::string& mangled, bool are_parts);
    void add_hints(std::vector<std::string>& hints) const;

   private:
    bool remember(const std::string& name, const std::function<bool(const std::string& pattern)>& matches);

    const char* subject_;
    std::vector<std::string> patterns_;
    std::set<std::string> matched_patterns_;
    std::set<std::string> names_seen_;
  };

  struct KernelState {
    bool has_name = false;  // that --kernels gives
    bool has_part = false;  // likewise for --kernel
    uint64_t launches = 0;
  };

  // Applies the filters on where the program is. `call` is set to that of the chosen NVTX range or layer, if any.
  const char* why_outside(const Scope& scope, std::optional<uint64_t>& call);

  std::shared_ptr<const LaunchFilter> filter_;
  std::shared_ptr<const LaunchFilter> numbers_;  // of --launches
  std::shared_ptr<const LaunchFilter> parts_;    // of --kernel
  std::vector<NumberRange> calls_;
  TracerFilter tracer_filter_;
  NameFilter kernel_names_;  // these two only give hints
  NameFilter kernel_parts_;
  NameFilter layer_names_;
  NameFilter range_names_;
  bool profiler_range_;
  uint64_t last_launch_;
  std::unordered_map<std::string, KernelState> kernels_;
  uint64_t seen_ = 0;
  bool past_last_call_ = false;
  bool has_tracer_filter_;
};

}  // namespace warpglass
