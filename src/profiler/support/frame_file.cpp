#include "profiler/support/frame_file.h"

#include <fcntl.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "profiler/host/proc_files.h"
#include "profiler/support/messages.h"
#include "profiler/support/own_cost.h"

namespace warpglass::profiler {
namespace {

// Returns 0 or the error's number.
int write_as_own(int descriptor, std::string_view bytes, uint64_t offset) {
  const auto charged = [] { return read_process_io("thread-self").value_or(IoBytes{}).written; };
  const std::lock_guard lock(own_writes().mutex);
  const uint64_t before = charged();
  int error = 0;
  for (size_t done = 0; done < bytes.size() && error == 0;) {
    const ssize_t written = pwrite(descriptor, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (written > 0) done += written;
    if (written <= 0 && errno != EINTR) error = errno;
  }
  own_writes().bytes += std::max(charged(), before) - before;
  return error;
}

}  // namespace

FrameFile::FrameFile(Path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw InputError("cannot write {}: {}", path_.string(), std::strerror(errno));
}

FrameFile::~FrameFile() { close(descriptor_); }

uint64_t FrameFile::append(const google::protobuf::MessageLite& message) {
  std::string frame;
  {
    google::protobuf::io::StringOutputStream stream(&frame);
    google::protobuf::util::SerializeDelimitedToZeroCopyStream(message, &stream);
  }
  if (const int error = write_as_own(descriptor_, frame, size_)) {
    if (!std::exchange(warned_, true)) {
      warn(fmt::format("cannot write {}: {}; samples are being lost", path_.string(), std::strerror(error)));
    }
    [[maybe_unused]] const int cut_back = ftruncate(descriptor_, static_cast<off_t>(size_));
    return 0;
  }
  size_ += frame.size();
  return frame.size();
}

void read_frames(const Path& path, google::protobuf::MessageLite& message, const std::function<void()>& visit) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  google::protobuf::io::FileInputStream stream(descriptor, 1 << 20);
  stream.SetCloseOnDelete(true);
  for (message.Clear(); google::protobuf::util::ParseDelimitedFromZeroCopyStream(&message, &stream, nullptr);) {
    visit();
    message.Clear();
  }
}

}  // namespace warpglass::profiler
