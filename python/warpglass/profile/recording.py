"""Finds a profile's files through its manifest."""

from dataclasses import dataclass, field
from pathlib import Path

from cupti_profiler.proto import session_metadata_pb2 as manifest_pb2

from warpglass.errors import InputError
from warpglass.files import read_bytes
from warpglass.profile.frames import parse, warn
from warpglass.profile.other_kinds import kind_of

_WANTED = "give a profile's folder or its manifest"


@dataclass
class Recording:
    manifest_file: Path
    manifest: manifest_pb2.SessionMetadata
    launches_folder: Path | None
    gpu: list[Path] = field(default_factory=list)
    system: list[Path] = field(default_factory=list)
    disk: list[Path] = field(default_factory=list)
    events: list[Path] = field(default_factory=list)
    power: list[Path] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        launches = self.launches_folder.glob("*.launches") if self.launches_folder else ()
        return [self.manifest_file, *self.gpu, *self.system, *self.disk, *self.events, *self.power, *launches]


def _read_manifest(path: Path) -> manifest_pb2.SessionMetadata:
    if path.is_dir():
        raise InputError(f"{path} has no session_metadata.pb; {_WANTED}")
    manifest = parse(path, manifest_pb2.SessionMetadata, read_bytes(path))
    if manifest.format_version > 1:
        raise InputError(f"{path} has format {manifest.format_version}, which needs a newer Warpglass")
    if not manifest.probes:
        raise InputError(f"{path} lists no probe; {_WANTED}")
    return manifest


def open_recording(path: Path) -> Recording:
    if path.is_dir() and (path / "session_metadata.pb").exists():
        path = path / "session_metadata.pb"
    try:
        manifest = _read_manifest(path)
    except InputError as error:
        if path.name == "session_metadata.pb" or not (kind := kind_of(path)):
            raise
        raise InputError(f"{path} is {kind}. It is not a profile: {_WANTED}") from error
    launches_folder = path.parent / manifest.launches_folder if manifest.launches_folder else None
    recording = Recording(path, manifest, launches_folder)
    lists = {
        manifest_pb2.PROBE_KIND_GPU: recording.gpu,
        manifest_pb2.PROBE_KIND_SYSTEM: recording.system,
        manifest_pb2.PROBE_KIND_DISK: recording.disk,
        manifest_pb2.PROBE_KIND_EVENTS: recording.events,
        manifest_pb2.PROBE_KIND_POWER: recording.power,
    }
    for probe in manifest.probes:
        if probe.kind not in lists or not probe.output_file:
            continue
        # Beside the manifest first: in a copied profile, the path as written may by now hold another run.
        written = Path(probe.output_file)
        places = [
            path.parent.joinpath(*written.parts[skip:]) for skip in range(written.is_absolute(), len(written.parts))
        ]
        if found := next((place for place in [*reversed(places), written] if place.is_file()), None):
            lists[probe.kind].append(found)
        else:
            warn(f"{written} is missing, so its panels are left out")
    return recording
