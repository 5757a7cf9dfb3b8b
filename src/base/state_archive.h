// Saves objects as bytes, and loads them, for one build to go on where it stopped. It is no stored format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/error.h"

namespace warpglass {

// One function lists an object's members for both directions: a member `keep(archive)`, or a free `keep(archive, x)`.
class StateArchive {
 public:
  StateArchive() = default;
  explicit StateArchive(std::string_view saved) : unread_(saved) {}
  // For saving, in the memory of an earlier state.
  static StateArchive replacing(std::string earlier) {
    StateArchive archive;
    archive.bytes_ = std::move(earlier);
    archive.bytes_.clear();
    return archive;
  }

  bool is_loading() const { return unread_.has_value(); }
  std::string take_bytes() { return std::move(bytes_); }

  template <class... Items>
  void operator()(Items&... items) {
    (pass(items), ...);
  }

  void pass_bytes(void* data, size_t size) {
    if (!is_loading()) return static_cast<void>(bytes_.append(static_cast<const char*>(data), size));
    if (size > unread_->size()) throw InputError("the saved state is cut short");
    unread_->copy(static_cast<char*>(data), size);
    unread_->remove_prefix(size);
  }

  // Returns what was saved.
  template <class Value>
  Value exchange(Value value) {
    pass(value);
    return value;
  }

 private:
  template <class Item>
  void pass(Item& item) {
    if constexpr (requires { item.keep(*this); }) {
      item.keep(*this);
    } else if constexpr (requires { keep(*this, item); }) {
      keep(*this, item);
    } else if constexpr (std::is_trivially_copyable_v<Item>) {
      pass_bytes(&item, sizeof item);
    } else if constexpr (requires { item.second; }) {
      (*this)(item.first, item.second);
    } else {
      if constexpr (requires { item.resize(0); }) item.resize(exchange_length(item.size()));
      for (auto& element : item) pass(element);
    }
  }

  size_t exchange_length(size_t length) {
    pass(length);
    if (is_loading() && length > unread_->size()) throw InputError("the saved state is cut short");
    return length;
  }

  template <class Value>
  void pass(std::optional<Value>& item) {
    if (!exchange(item.has_value())) return item.reset();
    pass(item ? *item : item.emplace());
  }

  void pass(bool& flag) { flag = exchange<uint8_t>(flag) != 0; }

  void pass(std::string& text) {
    text.resize(exchange_length(text.size()));
    pass_bytes(text.data(), text.size());
  }

  void pass(std::vector<bool>& flags) {
    const auto bytes = exchange(std::vector<uint8_t>(flags.begin(), flags.end()));
    flags.assign(bytes.begin(), bytes.end());
  }

  template <class Key, class Value>
  void pass(std::map<Key, Value>& map) {
    const auto entries = exchange(std::vector<std::pair<Key, Value>>(map.begin(), map.end()));
    if (is_loading()) map = {entries.begin(), entries.end()};
  }

  std::string bytes_;
  std::optional<std::string_view> unread_;
};

}  // namespace warpglass
