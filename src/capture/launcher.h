// Runs the user's command with the capture library in it.
#pragma once

#include "capture/settings.h"

namespace warpglass {

// Throws InputError if this build has no such library.
Path find_capture_library();

// Returns nothing if the command succeeded, or else how it ended, as a sentence.
std::optional<std::string> run_with_library(const std::vector<std::string>& command, const CaptureSettings& settings);

// What keeps any program here from using a GPU, if that is plain to see.
std::optional<std::string> why_no_gpu();

// Writes FILE.svg beside FILE.dot. False if Graphviz is missing or fails.
bool draw_graph(const Path& dot_file);

}  // namespace warpglass
