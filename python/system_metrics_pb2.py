"""The name by which readers of profiles import these messages."""

from cupti_profiler.proto.system_metrics_pb2 import *  # noqa: F403
