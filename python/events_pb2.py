"""The name by which readers of profiles import these messages."""

from cupti_profiler.proto.events_pb2 import *  # noqa: F403
