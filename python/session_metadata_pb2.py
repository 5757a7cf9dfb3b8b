"""The name by which readers of profiles import these messages."""

from cupti_profiler.proto.session_metadata_pb2 import *  # noqa: F403
