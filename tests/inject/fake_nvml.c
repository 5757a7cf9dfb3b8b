// One board that draws 300 W, with an energy counter that moves ten times a second. FAKE_NVML_STATUS fails that
// reading.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int give(unsigned* into, unsigned value) {
  *into = value;
  return 0;
}

static int give_text(char* into, unsigned room, const char* text) { return snprintf(into, room, "%s", text) < 0; }

int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }
const char* nvmlErrorString(int status) { return status == 4 ? "Insufficient Permissions" : "Unknown Error"; }
int nvmlDeviceGetCount_v2(unsigned* count) { return give(count, 1); }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  *device = NULL;
  return (int)index;
}

int nvmlDeviceGetName(void* device, char* name, unsigned room) {
  return give_text(name, room, "NVIDIA H100 80GB HBM3");
}

int nvmlDeviceGetUUID(void* device, char* uuid, unsigned room) {
  return give_text(uuid, room, "GPU-00112233-4455-6677-8899-aabbccddeeff");
}

int nvmlDeviceGetTotalEnergyConsumption(void* device, uint64_t* millijoules) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *millijoules = (now.tv_sec * 10 + now.tv_nsec / 100000000) * 30000;
  const char* const status = getenv("FAKE_NVML_STATUS");
  return status != NULL ? atoi(status) : 0;
}

int nvmlDeviceGetEnforcedPowerLimit(void* device, unsigned* milliwatts) { return give(milliwatts, 700000); }
int nvmlDeviceGetPowerUsage(void* device, unsigned* milliwatts) { return give(milliwatts, 300000); }
int nvmlDeviceGetClockInfo(void* device, int clock, unsigned* mhz) { return give(mhz, clock == 1 ? 1755 : 0); }
int nvmlDeviceGetTemperature(void* device, int sensor, unsigned* celsius) { return give(celsius, 45); }
