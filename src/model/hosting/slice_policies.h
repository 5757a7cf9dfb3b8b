// The observer of one slice of L2, and the access that its policies are being told of.
#pragma once

#include "model/hosting/cache_policies.h"

namespace warpglass {

struct SlicePolicies {
  std::unique_ptr<Hosted<policy::Observer>> observer;
  std::optional<Message> requester;  // of the request at hand
  std::optional<policy::Access> access;
};

}  // namespace warpglass
