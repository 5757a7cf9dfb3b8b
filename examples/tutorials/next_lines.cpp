// After a miss in L1, fetch the next few lines too. docs/tutorial-hardware.md tries it.
#include "plugin/policies.h"

using namespace warpglass::policy;

struct NextLines : Prefetcher {
  using Prefetcher::Prefetcher;

  Param<int> degree{this, "degree", 2, "lines", "fetched after each miss", 0, 64};
  Counter triggers{this, "triggers", "loads", "that set off prefetches"};

  void accessed(const Access& access, Requests& requests) override {
    if (access.kind != AccessKind::load || (access.hit && !access.hits_prefetched)) return;
    ++triggers;
    for (int ahead = 1; ahead <= degree; ++ahead) requests.prefetch(access.line + ahead);
  }
};

const bool registered = register_policy<NextLines>("next_lines");
