"""Builders of frames and files for tests. They do not use the readers under test."""

import json
import struct

import av
import cv2
import numpy as np

from depthact.core.frame import Camera, Frame
from depthact.devices.recording.recorder import Recorder

CAMERA = Camera(64, 48, 57.25, 58.5, 30.125, 24.75, (0.5, -0.02, 1e-5, -7e-5, 0, 0.9, 0.1, 0))


def make_depth_array(count=6, rows=48, columns=64):
    """Return `count` different frames of random millimetres, each with a few invalid pixels."""
    depth = np.random.default_rng(0).integers(1500, 3000, (count, rows, columns)).astype(np.uint16)
    depth[:, :2, :3] = 0
    return depth


def make_frames(count=6, camera=CAMERA, times_ms=None):
    """Each frame has a uniform colour whose red channel is 20 times its index."""
    shape = (camera.height, camera.width)
    times_ms = times_ms or [round(index * 1000 / 30) for index in range(count)]
    depth_images = make_depth_array(count, *shape)
    return [
        Frame(depth, time_ms, camera, np.full((*shape, 3), (20 * index % 256, 90, 200), np.uint8))
        for index, (depth, time_ms) in enumerate(zip(depth_images, times_ms, strict=True))
    ]


def write_recording(path, frames, *, colour=True):
    with Recorder(path, frames[0].camera, fps=30, colour=colour) as recorder:
        for frame in frames:
            recorder.write(frame, block=True)
    return recorder


def read_depth_array(source, start=0):
    return np.stack([frame.depth_mm for frame in source.frames(start)])


def save_images(directory, images, name="{}.png"):
    """Numbering starts at 8, so that lexicographic order would put 10 before 9."""
    names = [name.format(number) for number in range(8, 8 + len(images))]
    return save_frame_files(directory, names, images)


def save_frame_files(directory, names, images):
    directory.mkdir(parents=True, exist_ok=True)
    for name, image in zip(names, images, strict=True):
        path = directory / name
        if path.suffix == ".npy":
            np.save(path, image)
        elif path.suffix == ".raw":
            image.astype("<u2").tofile(path)
        elif path.suffix == ".xml":
            storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
            storage.write("depth", image)
            storage.release()
        else:
            path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())
    return directory


def save_fakenect_dump(directory, depths_mm, times_ms, *, first_tick=0, speed=1):
    """Write a dump that fakenect plays `speed` times faster than its device clock."""
    directory.mkdir()
    names = []
    for depth_mm, time_ms in zip(depths_mm, times_ms, strict=True):
        disparity = np.rint(4 * ((7.5 - 9000 / np.maximum(depth_mm, 1)) / 0.1042 + 200.375))
        disparity = np.where(depth_mm > 400, disparity, 2047).astype("<u2")
        ticks = (first_tick + 60_000 * time_ms) % 2**32
        names.append(f"d-{1.5e9 + time_ms / 1000 / speed:.6f}-{ticks}.pgm")
        (directory / names[-1]).write_bytes(b"P5 640 480 65535\n" + disparity.tobytes())
    (directory / "INDEX.txt").write_text("\n".join(names) + "\n")
    return directory


def save_ffv1_video(path, depth_images, *, metadata=None, title=None):
    """Write 16-bit FFV1 at 25 fps with a keyframe every 12 frames, as FFmpeg does by default."""
    with av.open(path, "w") as container:
        container.metadata.update(metadata or {})
        stream = container.add_stream("ffv1", 25)
        stream.cctx.height, stream.cctx.width = depth_images[0].shape
        stream.cctx.pix_fmt, stream.cctx.gop_size = "gray16le", 12
        stream.metadata.update({"title": title} if title else {})
        for depth in depth_images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(depth, "gray16le")))
        container.mux(stream.encode())
    return path


def encode_ebml(element_id, *parts):
    """Encode one Matroska element. Each part is bytes, a string or an unsigned integer."""
    parts = [part.to_bytes(8) if isinstance(part, int) else part for part in parts]
    data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return bytes.fromhex(element_id) + (1 << 56 | len(data)).to_bytes(8) + data


def save_azure_recording(path, depth_images, jpegs=(), *, fourcc=b"b16g", is_killed=False):
    """Write 320x288 depth at 30 fps in k4arecorder's layout, with an IMU track and sparse cues.

    A killed recording lacks the time base, the cues and the segment's size.
    """
    element = encode_ebml
    cameras = [
        {
            "Purpose": f"CALIBRATION_CameraPurpose{purpose}",
            "Intrinsics": {"ModelParameters": [0.5, 0.5, 0.5, 0.5] + [0] * 10},
            "Rt": {"Rotation": np.eye(3).ravel().tolist(), "Translation": [-0.032, 0, 0]},
        }
        for purpose in ("Depth", "PhotoVideo")
    ]
    # Orbbec's wrapper leaves arbitrary bytes after the JSON.
    calibration = json.dumps({"CalibrationInformation": {"Cameras": cameras}}).encode() + b"\xe0x"

    def encode_track(number, title, tag, width, height):
        bitmap_header = struct.pack("<3I2H4s5I", 40, width, height, 1, 16, tag, 0, 0, 0, 0, 0)
        fields = [element("D7", number), element("73C5", number), element("83", 1)]
        fields += [element("536E", title), element("86", "V_MS/VFW/FOURCC")]
        fields += [element("63A2", bitmap_header), element("23E383", 10**9 // 30)]
        return element("AE", *fields, element("E0", element("B0", width), element("BA", height)))

    tracks = [encode_track(1, "DEPTH", fourcc, 320, 288)]
    tracks.append(element("AE", element("D7", 2), element("83", 17), element("86", "S_K4A/IMU")))
    tracks += [encode_track(3, "COLOR", b"MJPG", 1280, 720)] if jpegs else []
    attachment = element("466E", "calibration.json"), element("4660", "application/octet-stream")
    tag = element("67C8", element("45A3", "K4A_DEVICE_SERIAL_NUMBER"), element("4487", "0"))
    parts = [
        b"" if is_killed else element("1549A966", element("2AD7B1", 1000)),
        element("1654AE6B", *tracks),
        element("1941A469", element("61A7", *attachment, element("465C", calibration))),
        element("1254C367", element("7373", element("63C0"), tag)),
    ]
    for index, depth in enumerate(depth_images):
        blocks = [element("A3", b"\x81\0\0\x80", depth.astype(">u2").tobytes())]
        blocks += [
            element("A3", b"\x82\0", bytes([offset, 0x80]), bytes(40)) for offset in range(20)
        ]
        blocks += [element("A3", b"\x83\0\0\x80", jpegs[index])] if jpegs else []
        parts.append(element("1F43B675", element("E7", index * 10**6 // 30), *blocks))
    segment = element("18538067", *parts)
    if is_killed:
        segment = element("18538067") + segment[12:]
    path.write_bytes(element("1A45DFA3", element("4282", "matroska")) + segment)
    return path
