#include "base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace warpglass {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kMappedFromBytes = 2 << 20;

}  // namespace

Buffer::Buffer(size_t bytes) : size_(bytes) {
  if (bytes < kMappedFromBytes) {
    allocation_ = std::calloc(bytes + kAlignment, 1);
    data_ = static_cast<char*>(allocation_) + -reinterpret_cast<uintptr_t>(allocation_) % kAlignment;
  } else if (void* const mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
             mapped != MAP_FAILED) {
    madvise(mapped, bytes, MADV_HUGEPAGE);
    data_ = static_cast<char*>(mapped);
  }
  if (data_ == nullptr) throw std::bad_alloc();
}

Buffer::Buffer(std::string_view content) : Buffer(content.size()) { std::copy(content.begin(), content.end(), data_); }

void Buffer::swap(Buffer& other) noexcept {
  std::swap(allocation_, other.allocation_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
}

Buffer& Buffer::operator=(Buffer other) noexcept {
  swap(other);
  return *this;
}

Buffer::~Buffer() {
  if (size_ < kMappedFromBytes) {
    std::free(allocation_);
  } else {
    munmap(data_, size_);
  }
}

}  // namespace warpglass
