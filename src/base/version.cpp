#include "base/version.h"

namespace warpglass {

const char* version() { return WARPGLASS_VERSION; }

}  // namespace warpglass
