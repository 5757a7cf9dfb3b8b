// The PyTorch operator and module that a thread is in. PyTorch's NVTX observer reports each operator as a range:
//   aten::mm, seq = 3, op_id = 17, sizes = [[64, 1024], [1024, 1024]], input_op_ids = [(5,0), (9,0)]
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "capture/marks.h"

namespace warpglass {

bool is_operator_range(std::string_view range);

// As in "aten::mm([64, 1024], [1024, 1024])". Inputs without a shape are left out.
std::string operator_of_range(std::string_view range);

// The module that made each recent autograd node, by the node's sequence number. Safe to use from several threads.
class ForwardModules {
 public:
  void set(uint64_t sequence, const std::string& module);
  std::string of(uint64_t sequence) const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<uint64_t, std::pair<uint64_t, std::string>> slots_;
};

// One for each thread.
class TorchLabels {
 public:
  void set_module(std::string name) { module_ = std::move(name); }
  void push_operator(std::string range, ForwardModules& forward);
  void pop_operator();
  bool is_idle() const { return module_.empty() && operators_.empty(); }

  // The innermost module and operator. The backward pass of a module is NAME.backward.
  std::vector<Mark> marks() const;

 private:
  struct Operator {
    std::string range;
    std::optional<std::string> backward_of;  // set throughout an autograd node; empty if no module made it
  };

  std::string module_;
  std::vector<Operator> operators_;
};

}  // namespace warpglass
