// Builds and loads plugins. A plugin is a shared library that needs no symbol of ours. A mark at its end names the
// version that built it, so that one which does not fit is refused before any of its code runs.
#pragma once

#include <span>
#include <string>

#include "base/files.h"
#include "plugin/declarations.h"

namespace warpglass {

// Below `folder`, as a plugin includes them.
void write_plugin_headers(const Path& folder);

// With $CXX, or else c++, and $CXXFLAGS. Returns the compiler's warnings; its errors are thrown as InputError.
std::string build_plugin(const Path& source, const Path& output);

// Takes a built plugin, or its source. It stays loaded until the process ends.
std::span<const policy::Registration> load_plugin(const Path& file);

}  // namespace warpglass
