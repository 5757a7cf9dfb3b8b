#pragma once

#include <cupti.h>

// Calls the subscriber, if it has enabled this callback.
// Of cuStreamBeginRecaptureToGraph, which headers before 13.3 lack.
inline constexpr CUpti_CallbackId kRecaptureCallbackId = 846;

void report_to_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
