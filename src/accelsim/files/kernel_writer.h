#pragma once

#include <memory>

#include "accelsim/files/kernel_header.h"
#include "accelsim/files/record_sink.h"
#include "base/files.h"

namespace warpglass::accelsim {

class KernelWriter : public RecordSink {
 public:
  // The file appears under its name here.
  virtual void commit() = 0;
};

// The suffix picks the form: .tracez, .xz for compressed grouped text, or else grouped text.
std::unique_ptr<KernelWriter> create_kernel(const Path& path, const KernelHeader& header);

}  // namespace warpglass::accelsim
