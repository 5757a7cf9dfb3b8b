#pragma once

#define CUPTI_PROFILER_EXPORT __attribute__((visibility("default")))
