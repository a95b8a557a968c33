"""`library.jsonl`: a header line, followed by one line of JSON for each recording."""

import codecs
import io
import re
from pathlib import Path, PurePosixPath, PureWindowsPath

from pydantic import BaseModel, TypeAdapter, ValidationError

from ...core.errors import DepthactError
from .schema import LibraryContents, Recording

INDEX_FILE_NAME = "library.jsonl"
INDEX_VERSION = 1
MAX_INDEX_BYTES = 200 << 20  # about a million clips

_MAX_TIME_MS = 1 << 53  # larger integers are not exact as floats
_RECORDING_ADAPTER = TypeAdapter(Recording)


class _VersionHeader(BaseModel):
    depthact_library: int


class _Header(_VersionHeader):
    actions: tuple[str, ...] = ()
    poses: tuple[str, ...] = ()


class IndexFile:
    """Caches each recording's line, so that an edit parses and serialises only changed lines."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[str, tuple[Recording, bytes]] = {}

    def read_bytes(self) -> bytes | None:
        """Return the file's contents, or None if it does not exist."""
        try:
            if self.path.stat().st_size > MAX_INDEX_BYTES:
                raise DepthactError(
                    f"{self.path} is over {MAX_INDEX_BYTES >> 20} MB, the limit. Split the library."
                )
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise DepthactError(
                f"{self.path} cannot be read: {error.strerror}. Choose another library."
            ) from error

    def parse_contents(self, data: bytes) -> LibraryContents:
        if not data.strip():
            raise DepthactError(
                f"{self.path} is empty. Restore it from a backup, or delete it and let the window "
                "list the recordings again, without their labels."
            )
        cached_recordings = {line: recording for recording, line in self._lines.values()}
        input_lines = map(bytes.strip, io.BytesIO(data.removeprefix(codecs.BOM_UTF8)))
        lines: dict[str, tuple[Recording, bytes]] = {}
        line_number = 1
        try:
            header = self._parse_header(next(input_lines, b""))
            for line_number, line in enumerate(input_lines, 2):  # noqa: B007 - used on an error
                if line:
                    recording = cached_recordings.get(line) or _parse_recording(line)
                    if lines.setdefault(recording.file, (recording, line))[1] != line:
                        raise ValueError(f"{recording.file} is listed twice")
        except ValueError as error:
            raise DepthactError(
                f"{self.path} is damaged on line {line_number} ({_format_cause(error)}). Correct "
                "or remove that line in a text editor."
            ) from None
        self._lines = lines
        recordings = {file: recording for file, (recording, _) in lines.items()}
        return LibraryContents(header.actions, recordings, header.poses)

    def serialize_contents(self, contents: LibraryContents) -> bytes:
        lines = {}
        for file, recording in contents.recordings.items():
            cached_recording, line = self._lines.get(file, (None, b""))
            if cached_recording is not recording:
                line = _RECORDING_ADAPTER.dump_json(recording, by_alias=True, exclude_defaults=True)
            lines[file] = recording, line
        self._lines = lines
        header = _Header(
            depthact_library=INDEX_VERSION, actions=contents.declared_actions, poses=contents.poses
        )
        header_line = header.model_dump_json(exclude=None if header.poses else {"poses"}).encode()
        return b"\n".join([header_line, *(line for _, line in lines.values()), b""])

    def _parse_header(self, line: bytes) -> _Header:
        if (version := _VersionHeader.model_validate_json(line).depthact_library) > INDEX_VERSION:
            raise DepthactError(
                f"{self.path} has library version {version}, and this depthact supports version "
                f"{INDEX_VERSION}. Upgrade depthact."
            )
        return _Header.model_validate_json(line)


def is_safe_relative_path(name: str) -> bool:
    """Return whether `name` stays inside its directory on every operating system.

    Emptying the trash deletes the files that the index names, so this must hold for all of them.
    """
    path = PureWindowsPath(name)
    is_outside = path.anchor or ".." in path.parts or not PurePosixPath(name).name
    return not (is_outside or re.search("[\0\ud800-\udfff]", name))


def _parse_recording(line: bytes) -> Recording:
    recording = _RECORDING_ADAPTER.validate_json(line)
    for name in filter(None, (recording.file or ".", recording.colour)):
        if not is_safe_relative_path(name):
            raise ValueError(f"{name!r} is not inside the recordings directory")
    end_times_ms = [recording.last_ms, *(a.end_ms for a in recording.annotations)]
    if not all(0 <= end_ms <= _MAX_TIME_MS for end_ms in end_times_ms):
        raise ValueError("last_ms or end_ms is out of range")
    for annotation in recording.annotations:
        if not 0 <= annotation.start_ms < annotation.end_ms:
            raise ValueError("a span's start_ms is negative or not before its end_ms")
        if not (annotation.label or annotation.suggested):
            raise ValueError("an accepted span has no label")
    return recording.with_annotations(recording.annotations)


def _format_cause(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first_error = error.errors()[0]
    return ": ".join([*map(str, first_error["loc"][-1:]), first_error["msg"]])
