#pragma once

namespace warpglass {

const char* version();

}  // namespace warpglass
