"""Measures the cost of recording, and of opening and seeking in an hour-long recording.

    python -m benchmarks.recording [DIRECTORY]

The hour is two seconds of the simulator, 640x480 with colour, encoded once and repeated. It takes
about 7 GB in DIRECTORY. The file is also read before it is finalised, as after a killed recorder.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import av
import numpy as np

from depthact.core.frame import Frame
from depthact.devices.factory import open_source
from depthact.devices.recording.recorder import Recorder

SEGMENT_FRAME_COUNT, SEGMENT_MS = 60, 2000
REPEAT_COUNT = 1800
SEEK_COUNT = 20


def measure_recording(frames: list[Frame], path: Path) -> None:
    started = time.process_time()
    with Recorder(path, frames[0].camera, fps=30, colour=True) as recorder:
        for frame in frames:
            recorder.write(frame, block=True)
    cost_ms = 1000 * (time.process_time() - started) / len(frames)
    megabytes = path.stat().st_size / len(frames) * 1800 / 1e6
    print(f"recording: {cost_ms:.1f} ms of CPU a frame, {megabytes:.0f} MB a minute")


def measure_reading(name: str, path: Path, frames: list[Frame]) -> None:
    wall_seconds, cpu_seconds = time.perf_counter(), time.process_time()
    source = open_source(path)
    wall_seconds, cpu_seconds = (
        time.perf_counter() - wall_seconds,
        time.process_time() - cpu_seconds,
    )
    assert source.times_ms is not None
    frame_count, started = len(source.times_ms), time.process_time()
    for index in np.random.default_rng(0).integers(frame_count, size=SEEK_COUNT):
        frame = next(source.frames(index))
        assert np.array_equal(frame.depth_mm, frames[index % SEGMENT_FRAME_COUNT].depth_mm)
        assert frame.time_ms == round(index * 1000 / 30)
    seek_ms = 1000 * (time.process_time() - started) / SEEK_COUNT
    print(
        f"{name}: {frame_count:,} frames, {path.stat().st_size / 1e9:.1f} GB; "
        f"opens in {wall_seconds:.1f} s "
        f"({cpu_seconds:.1f} s of CPU); an exact seek takes {seek_ms:.0f} ms of CPU"
    )


@contextmanager
def repeat_recording(source: Path, path: Path, period_ms: int, count: int) -> Iterator[None]:
    """Write `count` repetitions without re-encoding. `path` is unfinished until the block ends."""
    with av.open(source) as segment, av.open(path, "w", options={"flush_packets": "1"}) as output:
        output.metadata.update(segment.metadata)
        output_streams = [output.add_stream_from_template(stream) for stream in segment.streams]
        for output_stream, stream in zip(output_streams, segment.streams, strict=True):
            output_stream.metadata.update(stream.metadata)
        packets = [packet for packet in segment.demux() if packet.size]
        for repeat in range(count):
            for original in packets:
                packet = av.Packet(bytes(original))
                packet.stream, packet.time_base = (
                    output_streams[original.stream.index],
                    original.time_base,
                )
                packet.pts = packet.dts = (original.pts or 0) + repeat * period_ms
                packet.is_keyframe = True
                output.mux(packet)
        yield


def main(directory: Path) -> None:
    frames = list(islice(open_source("sim").frames(), SEGMENT_FRAME_COUNT))
    segment_path, hour_path = directory / "segment.mkv", directory / "hour.mkv"
    measure_recording(frames, segment_path)
    with repeat_recording(segment_path, hour_path, SEGMENT_MS, REPEAT_COUNT):
        measure_reading("unfinished hour", hour_path, frames)
    measure_reading("finished hour", hour_path, frames)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(
        dir=sys.argv[1] if sys.argv[1:] else None
    ) as temporary_directory:
        main(Path(temporary_directory))
