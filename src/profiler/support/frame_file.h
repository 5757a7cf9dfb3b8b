#pragma once

#include <functional>

#include "base/files.h"

namespace google::protobuf {
class MessageLite;
}

namespace warpglass::profiler {

// A run of frames, each a varint length and a protobuf message.
class FrameFile {
 public:
  explicit FrameFile(Path path);  // truncates
  FrameFile(const FrameFile&) = delete;
  FrameFile& operator=(const FrameFile&) = delete;
  ~FrameFile();

  // Returns the bytes written. A frame that cannot be written whole is dropped, the first with a message.
  uint64_t append(const google::protobuf::MessageLite& message);

 private:
  Path path_;
  int descriptor_;
  uint64_t size_ = 0;
  bool warned_ = false;
};

// Parses each whole frame into `message` and calls `visit`.
void read_frames(const Path& path, google::protobuf::MessageLite& message, const std::function<void()>& visit);

}  // namespace warpglass::profiler
