#include "capture/marks.h"

namespace warpglass {
namespace {

std::string innermost(const std::vector<Mark>& marks, std::initializer_list<Mark::Kind> kinds) {
  for (const Mark::Kind kind : kinds) {
    for (auto mark = marks.rbegin(); mark != marks.rend(); ++mark) {
      if (mark->kind == kind) return mark->name;
    }
  }
  return "";
}

}  // namespace

std::string Scope::tag() const {
  return innermost(marks, {Mark::Kind::layer, Mark::Kind::nvtx, Mark::Kind::torch_module});
}

std::string Scope::torch_operator() const { return innermost(marks, {Mark::Kind::torch_operator}); }

uint64_t Marks::open(Mark mark) {
  const std::lock_guard lock(mutex_);
  // A layer that is hooked twice is still called once.
  for (const auto& [id, outer] : open_) {
    if (mark.call == 0 && outer.kind == mark.kind && outer.name == mark.name) mark.call = outer.call;
  }
  if (mark.call == 0) mark.call = count_call(mark);
  open_[++last_id_] = std::move(mark);
  return last_id_;
}

void Marks::close(uint64_t id) {
  const std::lock_guard lock(mutex_);
  open_.erase(id);
}

void Marks::set_switch(bool on) {
  const std::lock_guard lock(mutex_);
  switched_on_ = on;
}

void Marks::set_switch_tag(const std::string& name) {
  const std::lock_guard lock(mutex_);
  switch_tag_.name = name;
  switch_tag_.call = count_call(switch_tag_);
}

void Marks::set_profiling(bool on) {
  const std::lock_guard lock(mutex_);
  profiling_ = on;
}

Scope Marks::scope() const {
  const std::lock_guard lock(mutex_);
  Scope scope = {{}, switched_on_, profiling_};
  if (switched_on_ && !switch_tag_.name.empty()) scope.marks.push_back(switch_tag_);
  for (const auto& [id, mark] : open_) scope.marks.push_back(mark);
  return scope;
}

std::vector<Scope> Marks::replay_scopes(const std::vector<std::vector<Mark>>& recorded) {
  std::vector<Scope> scopes(recorded.size(), scope());
  const std::lock_guard lock(mutex_);
  std::map<Mark, uint64_t> new_calls;
  for (size_t i = 0; i < recorded.size(); ++i) {
    for (const Mark& mark : recorded[i]) {
      uint64_t& call = new_calls[mark];
      if (call == 0) call = count_call(mark);
      scopes[i].marks.push_back({mark.kind, mark.name, call});
    }
  }
  return scopes;
}

}  // namespace warpglass
