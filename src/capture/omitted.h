// What a capture sees and does not hold, in the words that follow a count in its summary.
#pragma once

namespace warpglass::omitted {

inline constexpr const char* kHostCopies = "copies skipped: from the host to the host";
inline constexpr const char* kPeerCopies = "copies skipped: to or from another GPU's memory";
inline constexpr const char* kArrayCopies = "copies skipped: to or from CUDA arrays";
inline constexpr const char* kPeerMemsets = "memsets skipped: of another GPU's memory";
inline constexpr const char* kUnknownTransfers = "copies and memsets skipped: made by an unknown driver function";
inline constexpr const char* kRetiredLaunches =
    "launches skipped: made by cuLaunchGrid or cuLaunchCooperativeKernelMultiDevice";
inline constexpr const char* kUncapturedGraphs = "graph launches that ran uncaptured";
inline constexpr const char* kHostFunctions = "host functions in streams or graphs, whose time is left out";
inline constexpr const char* kMemoryOperations =
    "stream memory operations (cuStreamWaitValue and the like), whose waits are left out";
inline constexpr const char* kSemaphores = "external semaphore operations, whose waits are left out";
inline constexpr const char* kPrefetches = "prefetches of managed memory, whose time is left out";
inline constexpr const char* kPeerLaunches = "launches that touch another GPU's memory, which is timed as their own";
inline constexpr const char* kAccessPolicies = "launches whose L2 access-policy window is left out";
inline constexpr const char* kPriorities = "launches whose stream priority is left out";

}  // namespace warpglass::omitted
