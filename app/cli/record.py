"""The `depthact record` command."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ... import devices
from ...core.errors import DepthactError
from ...devices.options import SourceOptions
from . import options as o
from .console import print_json, print_message, show_progress
from .source_monitor import monitor_source
from .source_options import add_source_options

if TYPE_CHECKING:
    from ...devices.recording.recorder import Recorder
    from ...devices.source import Source


@add_source_options
def record(
    source: o.SourceName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, ending in .mkv.")],
    seconds: o.Seconds = None,
    colour: Annotated[bool, typer.Option(help="Record colour, if the source has it.")] = True,
    as_json: o.Json = False,
    *,
    options: SourceOptions,
) -> None:
    """Record a camera or the simulator until Ctrl+C, or convert a file."""
    with devices.factory.open_source(source, replace(options, colour=colour)) as opened_source:
        recorder = devices.recording.recorder.Recorder(
            file,
            opened_source.camera,
            fps=opened_source.fps,
            colour=colour and opened_source.may_have_colour,
        )
        try:
            with recorder:
                _copy_frames(opened_source, recorder, seconds)
        except DepthactError as error:
            if not recorder.frame_count:
                raise
            raise DepthactError(
                f"{error} {file} keeps the {recorder.frame_count} frames before the error."
            ) from error
    if recorder.error_message:
        raise DepthactError(recorder.error_message)
    if not recorder.frame_count:
        raise DepthactError(f"{file} was not written, because no frame arrived. Record for longer.")
    dropped_count = recorder.dropped_frame_count + opened_source.dropped_frame_count
    if as_json:
        print_json({"path": str(file), "frames": recorder.frame_count, "dropped": dropped_count})
    else:
        print(f"Saved {recorder.frame_count} frames in {file}; {dropped_count} dropped.")


def _copy_frames(source: "Source", recorder: "Recorder", seconds: float | None) -> None:
    is_unbounded = source.times_ms is None
    total_count = 0 if source.times_ms is None else len(source.times_ms)
    if is_unbounded:
        print_message(f"Recording {source.name}. Press Ctrl+C to stop.")
    with (
        monitor_source(source, seconds, get_warning=lambda: recorder.warning) as monitor,
        show_progress() as progress,
    ):
        frames = devices.pacing.read_frames(source, seconds=seconds, realtime=is_unbounded)
        for index, frame in enumerate(frames):
            recorder.write(frame, block=not source.live)
            progress("Converting", index, total_count)
            if recorder.error_message:
                break
    if monitor.signal_number and not is_unbounded:
        print_message(f"The conversion of {source.name} was interrupted, so the result is partial.")
