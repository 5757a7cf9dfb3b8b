#pragma once

#include <memory>

#include "accelsim/files/raw_reader.h"

namespace warpglass::accelsim {

// One kernel file. Whatever is wrong with it is an InputError that names the file and the place.
class KernelReader {
 public:
  virtual ~KernelReader() = default;

  const KernelHeader& header() const { return header_; }

  // Streams the body into `sink`. Call once.
  virtual void read(RecordSink& sink, const RecordPreview& preview_of_raw) = 0;

 protected:
  KernelHeader header_;
};

// Reads the header. The suffix tells .tracez, which has no magic number; the content tells xz, raw and grouped.
std::unique_ptr<KernelReader> open_kernel(const Path& path);

}  // namespace warpglass::accelsim
