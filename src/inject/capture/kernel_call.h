#pragma once

#include <string>

#include "base/launch_shape.h"
#include "inject/capture/driver.h"

namespace warpglass::inject {

// A launch as any of the driver's routes asks for it. The pointers are the caller's.
struct KernelCall {
  CUfunction handle = nullptr;  // or a CUkernel
  LaunchShape asked;            // without what the function itself decides
  CUstream stream = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
  CUcontext context = nullptr;  // of a graph's node, which need not be the stream's
  bool programmatic = false;    // it may overlap the launch before it
  CUevent trigger_event = nullptr;
  CUevent start_event = nullptr;
  bool has_access_policy = false;
  bool has_priority = false;

  void apply(CUlaunchAttributeID id, const CUlaunchAttributeValue& value);
  // For a launch that is no graph's: it takes these from its stream.
  void apply_stream_attributes();

  // These need the launch's context to be current.
  CUfunction function() const;
  std::string name() const;
  LaunchShape shape() const;
  std::string parameter_bytes() const;
};

// From any of the driver's structures that spell a launch this way.
template <class Parameters>
LaunchShape asked_shape(const Parameters& from) {
  return {.grid = {from.gridDimX, from.gridDimY, from.gridDimZ},
          .block = {from.blockDimX, from.blockDimY, from.blockDimZ},
          .dynamic_shared_bytes = from.sharedMemBytes};
}

// Valid until the node changes.
KernelCall call_of_node(CUgraphNode kernel_node, CUstream stream);

}  // namespace warpglass::inject
