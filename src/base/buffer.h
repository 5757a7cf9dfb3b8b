#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

namespace warpglass {

// Zeroed bytes that cost nothing until they are touched. They start at a line of the host's cache. Large ones use huge
// pages.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t bytes);
  explicit Buffer(std::string_view content);
  Buffer(const Buffer& other) : Buffer(other.view()) {}
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept;
  ~Buffer();

  char* data() { return data_; }
  const char* data() const { return data_; }
  size_t size() const { return size_; }
  std::span<char> span() { return {data_, size_}; }
  std::string_view view() const { return {data_, size_}; }

 private:
  void swap(Buffer& other) noexcept;

  void* allocation_ = nullptr;  // null if it is mapped
  char* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace warpglass
