// Where a program says that it is: layers, NVTX ranges, the profiler's range and the on/off switch.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

namespace warpglass {

struct Mark {
  // A library's range is in a named NVTX domain, and names no launch. The last two only name: no filter sees them.
  enum class Kind { layer, nvtx, library_nvtx, torch_module, torch_operator };

  Kind kind = Kind::layer;
  std::string name;
  uint64_t call = 0;  // how many of this name have been opened, this one included

  bool operator<(const Mark& other) const {
    return std::tie(kind, name, call) < std::tie(other.kind, other.name, other.call);
  }
};

// The state at one launch.
struct Scope {
  std::vector<Mark> marks;  // outermost first
  bool switched_on = true;
  bool profiling = false;

  // The innermost layer, or else the innermost NVTX range, or else the innermost PyTorch module.
  std::string tag() const;
  std::string torch_operator() const;
};

// A mark covers the launches of every thread, since PyTorch runs the backward pass on a thread of its own.
// Safe to use from several threads.
class Marks {
 public:
  explicit Marks(bool switched_on) : switched_on_(switched_on) {}

  // Returns what close() takes. A call of 0 is counted here.
  uint64_t open(Mark mark);
  void close(uint64_t id);

  void set_switch(bool on);
  // Names what the switch lets through, as a layer.
  void set_switch_tag(const std::string& name);
  void set_profiling(bool on);

  Scope scope() const;

  // The scopes of a graph's kernels in a replay, from the marks under which each was recorded: a replay is one more
  // call of each of those.
  std::vector<Scope> replay_scopes(const std::vector<std::vector<Mark>>& recorded);

 private:
  uint64_t count_call(const Mark& mark) { return ++calls_[{mark.kind, mark.name}]; }

  mutable std::mutex mutex_;
  std::map<uint64_t, Mark> open_;
  std::map<std::pair<Mark::Kind, std::string>, uint64_t> calls_;
  uint64_t last_id_ = 0;
  bool switched_on_;
  Mark switch_tag_;
  bool profiling_ = false;
};

}  // namespace warpglass
