// A run's spans in the JSON trace format that ui.perfetto.dev opens.
#pragma once

#include "base/files.h"
#include "report/results.h"

namespace warpglass {

// The most spans that each of a run's launches may record, so that the file stays small enough to open.
size_t timeline_spans_for_each(size_t launches);

// Each stream is a track, with its launches, copies and memsets.
void write_timeline(const RunResult& run, AtomicFile& file);

}  // namespace warpglass
