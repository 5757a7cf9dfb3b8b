// DRAM page policy: a row stays open until a request needs another.

#include "plugin/policies.h"

namespace warpglass::policy {
namespace {

struct OpenPage : PagePolicy {
  using PagePolicy::PagePolicy;

  bool closes_row(const DramRequest& /*served*/, std::span<const DramRequest> /*waiting*/,
                  uint64_t /*cycle*/) override {
    return false;
  }
};

const bool open_page = register_policy<OpenPage>("open");

}  // namespace
}  // namespace warpglass::policy
