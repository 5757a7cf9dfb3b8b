
host¶®ßÛöÑú2026-12-25T09:55:09.583087414Z"!profile-1/system_metrics.pbd"profile-1/disk_metrics.pb
"profile-1/events.pb"profile-1/gpu_metrics.pbd ªlaunches