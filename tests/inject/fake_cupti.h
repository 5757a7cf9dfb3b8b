#pragma once

#include <cupti.h>

// Calls the subscriber, if it has enabled this callback.
void report_to_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
