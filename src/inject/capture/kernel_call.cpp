#include "inject/capture/kernel_call.h"

#include "base/error.h"

namespace warpglass::inject {
namespace {

int function_attribute(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  check(driver().cuFuncGetAttribute(&value, attribute, function), "ask about a kernel");
  return value;
}

// `extra` is a list of keys and values that names one buffer with all the arguments.
std::string_view packed_arguments(void** extra) {
  const char* buffer = nullptr;
  size_t bytes = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1] != nullptr) bytes = *static_cast<const size_t*>(extra[1]);
  }
  return buffer != nullptr ? std::string_view(buffer, bytes) : std::string_view();
}

}  // namespace

CUfunction KernelCall::function() const { return function_of(handle); }

std::string KernelCall::name() const {
  const char* name = nullptr;
  check(driver().cuFuncGetName(&name, function()), "find a kernel's name");
  return name;
}

LaunchShape KernelCall::shape() const {
  const auto attribute = [kernel = function()](CUfunction_attribute which) {
    return function_attribute(kernel, which);
  };
  LaunchShape shape = asked;
  shape.registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
  shape.local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  shape.static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  const int carveout = attribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  if (!shape.shared_carveout_percent && carveout >= 0) shape.shared_carveout_percent = carveout;
  const Dim3 required = {static_cast<uint32_t>(attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)),
                         static_cast<uint32_t>(attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT)),
                         static_cast<uint32_t>(attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH))};
  if (required.count() != 0) shape.cluster = required;
  shape.validate("the launch");
  return shape;
}

std::string KernelCall::parameter_bytes() const {
  CUfunction kernel = function();
  std::string bytes(arguments == nullptr ? packed_arguments(extra) : "");
  size_t offset = 0;
  size_t size = 0;
  for (size_t index = 0; driver().cuFuncGetParamInfo(kernel, index, &offset, &size) == CUDA_SUCCESS; ++index) {
    bytes.resize(std::max(bytes.size(), offset + size));
    if (arguments == nullptr) continue;
    if (arguments[index] == nullptr) throw KernelError("an argument of the launch is missing");
    bytes.replace(offset, size, static_cast<const char*>(arguments[index]), size);
  }
  return bytes;
}

void KernelCall::apply(CUlaunchAttributeID id, const CUlaunchAttributeValue& value) {
  if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) asked.cooperative = value.cooperative != 0;
  if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value.clusterDim.x != 0)
    asked.cluster = Dim3{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  if (id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value.sharedMemCarveout <= 100)
    asked.shared_carveout_percent = value.sharedMemCarveout;
  if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
    programmatic = value.programmaticStreamSerializationAllowed != 0;
  if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) trigger_event = value.programmaticEvent.event;
  if (id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) start_event = value.launchCompletionEvent.event;
  if (id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) has_access_policy |= value.accessPolicyWindow.num_bytes != 0;
  if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) has_priority |= value.priority != 0;
}

void KernelCall::apply_stream_attributes() {
  CUlaunchAttributeValue value = {};
  if (driver().cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value) == CUDA_SUCCESS)
    apply(CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, value);
  if (driver().cuStreamGetPriority(stream, &value.priority) == CUDA_SUCCESS) apply(CU_LAUNCH_ATTRIBUTE_PRIORITY, value);
}

KernelCall call_of_node(CUgraphNode kernel_node, CUstream stream) {
  CUDA_KERNEL_NODE_PARAMS node = {};
  check(driver().cuGraphKernelNodeGetParams(kernel_node, &node), "read a graph's kernel");
  KernelCall call = {node.func != nullptr ? node.func : reinterpret_cast<CUfunction>(node.kern),
                     asked_shape(node),
                     stream,
                     node.kernelParams,
                     node.extra,
                     node.ctx};
  for (const CUlaunchAttributeID id : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                       CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, CU_LAUNCH_ATTRIBUTE_PRIORITY}) {
    CUlaunchAttributeValue value = {};
    if (driver().cuGraphKernelNodeGetAttribute(kernel_node, id, &value) == CUDA_SUCCESS) call.apply(id, value);
  }
  return call;
}

}  // namespace warpglass::inject
