#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <memory>

#include "base/error.h"
#include "base/leftovers.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/write_error.h"

namespace warpglass {
namespace {

[[noreturn]] void fail_to(const char* action, const Path& path, int code = errno) {
  throw InputError("cannot {} {}: {}", action, path.string(), std::strerror(code));
}

// 0 for a pipe, a device or a missing file.
uint64_t stated_size(const Path& path) {
  std::error_code error;
  const uint64_t bytes = std::filesystem::file_size(path, error);
  return error ? 0 : bytes;
}

}  // namespace

std::string read_file(const Path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) fail_to("read", path);
  const uint64_t size = stated_size(path);
  require_memory(size, path);
  std::string content;
  content.reserve(size);
  char buffer[1 << 16];
  while (const size_t bytes = std::fread(buffer, 1, sizeof buffer, file.get())) {
    if (size == 0) require_piece(content.size() + bytes, path);
    content.append(buffer, bytes);
  }
  if (std::ferror(file.get()) != 0) fail_to("read", path);
  return content;
}

std::string read_text_file(const Path& path) {
  require_piece(stated_size(path), path);
  return clean_text(read_file(path));
}

void write_file(const Path& path, std::string_view content) {
  AtomicFile file(path);
  file.write(content);
  file.commit();
}

void create_folder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) fail_to("create the folder", path, error.value());
}

AtomicFile::AtomicFile(Path path) : path_(std::move(path)) {
  static std::atomic<unsigned> serial;
  std::error_code ignored;
  if (std::filesystem::exists(path_, ignored) && !std::filesystem::is_regular_file(path_, ignored)) {
    file_ = std::fopen(path_.c_str(), "wbe");
    if (file_ == nullptr) throw WriteError(path_);
    return;
  }
  if (std::filesystem::is_symlink(path_, ignored)) path_ = std::filesystem::weakly_canonical(path_);
  Leftovers leftovers;
  // A process in another container or on another host may have our id, and share the folder.
  while (file_ == nullptr) {
    partial_ = path_.parent_path() / fmt::format(".warpglass-{}-{}.partial", getpid(), serial++);
    file_ = std::fopen(partial_.c_str(), "wbxe");
    if (file_ == nullptr && errno != EEXIST) throw WriteError(path_);
  }
  leftovers.add(partial_);
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!partial_.empty()) Leftovers().remove(partial_);
}

void AtomicFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) throw WriteError(path_);
  size_ += bytes.size();
}

void AtomicFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) throw WriteError(path_);
  if (partial_.empty()) return;
  Leftovers leftovers;
  if (std::rename(partial_.c_str(), path_.c_str()) != 0) throw WriteError(path_);
  leftovers.forget(std::exchange(partial_, {}));
}

RandomAccessFile::RandomAccessFile(Path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail_to("read", path_);
  struct stat status = {};
  if (fstat(descriptor_, &status) == 0) size_ = status.st_size;
}

RandomAccessFile::~RandomAccessFile() { close(descriptor_); }

void RandomAccessFile::read(uint64_t offset, uint64_t bytes, std::string& into) const {
  if (offset > size_ || bytes > size_ - offset) throw InputError("{} is cut short or corrupt", path_.string());
  into.resize(bytes);
  for (uint64_t done = 0; done < bytes;) {
    const ssize_t got = pread(descriptor_, into.data() + done, bytes - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) fail_to("read", path_, got == 0 ? EIO : errno);
    done += got;
  }
}

TemporaryFolder::TemporaryFolder() {
  const char* const root = std::getenv("TMPDIR");
  std::string name = Path(root != nullptr && *root != 0 ? root : "/tmp") / "warpglass-XXXXXX";
  Leftovers leftovers;
  if (mkdtemp(name.data()) == nullptr) fail_to("create the folder", name);
  path_ = name;
  leftovers.add(path_);
}

TemporaryFolder::~TemporaryFolder() { Leftovers().remove(path_); }

Path executable_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace warpglass
