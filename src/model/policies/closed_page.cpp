// DRAM page policy: a row is closed as soon as no waiting request needs it.
#include <algorithm>

#include "plugin/policies.h"

namespace warpglass::policy {
namespace {

struct ClosedPage : PagePolicy {
  using PagePolicy::PagePolicy;

  bool closes_row(const DramRequest& served, std::span<const DramRequest> waiting, uint64_t /*cycle*/) override {
    return std::ranges::count(waiting, served.row, &DramRequest::row) == 0;
  }
};

const bool closed_page = register_policy<ClosedPage>("closed");

}  // namespace
}  // namespace warpglass::policy
