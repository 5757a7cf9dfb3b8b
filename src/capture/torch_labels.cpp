#include "capture/torch_labels.h"

#include <algorithm>

#include "base/text.h"

namespace warpglass {
namespace {

constexpr std::string_view kSequence = ", seq = ";
constexpr std::string_view kOperatorId = ", op_id = ";
constexpr std::string_view kSizes = ", sizes = [";
constexpr std::string_view kAutogradNode = "autograd::engine::evaluate_function: ";
constexpr uint64_t kRememberedNodes = 1 << 17;

std::optional<int64_t> sequence_of(std::string_view range) {
  const size_t at = range.find(kSequence);
  if (at == std::string_view::npos) return std::nullopt;
  range.remove_prefix(at + kSequence.size());
  return parse_integer(range.substr(0, range.find(',')));
}

// `sizes` follows the list's opening bracket. An item is a shape, or for a list of tensors a list of shapes.
std::string shapes_in(std::string_view sizes) {
  std::string shapes;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < sizes.size() && depth >= 0; ++at) {
    if (sizes[at] == '[' && depth++ == 0) start = at;
    if (sizes[at] != ']' || --depth != 0) continue;
    const std::string_view item = sizes.substr(start, at + 1 - start);
    if (item.find_first_of("0123456789") != std::string_view::npos) shapes.append(shapes.empty() ? "" : ", ") += item;
  }
  return shapes;
}

}  // namespace

bool is_operator_range(std::string_view range) { return range.find(kOperatorId) != std::string_view::npos; }

std::string operator_of_range(std::string_view range) {
  const size_t sizes = range.find(kSizes);
  const std::string name(range.substr(0, std::min(range.find(kSequence), range.find(kOperatorId))));
  return name + "(" + (sizes != std::string_view::npos ? shapes_in(range.substr(sizes + kSizes.size())) : "") + ")";
}

void ForwardModules::set(uint64_t sequence, const std::string& module) {
  const std::lock_guard lock(mutex_);
  slots_[sequence % kRememberedNodes] = {sequence, module};
}

std::string ForwardModules::of(uint64_t sequence) const {
  const std::lock_guard lock(mutex_);
  const auto slot = slots_.find(sequence % kRememberedNodes);
  return slot != slots_.end() && slot->second.first == sequence ? slot->second.second : "";
}

void TorchLabels::push_operator(std::string range, ForwardModules& forward) {
  std::optional<std::string> backward_of = operators_.empty() ? std::nullopt : operators_.back().backward_of;
  const std::optional<int64_t> sequence = sequence_of(range);
  if (range.starts_with(kAutogradNode)) {
    backward_of = "";
  } else if (sequence && !operators_.empty() && operators_.back().range.starts_with(kAutogradNode) &&
             backward_of->empty()) {
    // The node's number is on the first range inside the engine's, which goes on to add up the gradients.
    operators_.back().backward_of = backward_of = forward.of(*sequence);
  } else if (sequence && !backward_of) {
    forward.set(*sequence, module_);  // operators share a number until one of them makes a node, so the last wins
  }
  operators_.push_back({std::move(range), std::move(backward_of)});
}

void TorchLabels::pop_operator() {
  if (!operators_.empty()) operators_.pop_back();
}

std::vector<Mark> TorchLabels::marks() const {
  std::vector<Mark> marks;
  const std::string backward_of = operators_.empty() ? "" : operators_.back().backward_of.value_or("");
  const std::string module = module_.empty() && !backward_of.empty() ? backward_of + ".backward" : module_;
  if (!module.empty()) marks.push_back({Mark::Kind::torch_module, module});
  if (!operators_.empty()) marks.push_back({Mark::Kind::torch_operator, operator_of_range(operators_.back().range)});
  return marks;
}

}  // namespace warpglass
