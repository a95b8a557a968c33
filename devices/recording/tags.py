"""The Matroska tags that identify a depthact recording and store its calibration."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from ...core.errors import DepthactError
from ...core.frame import Camera

VERSION = 1
VERSION_TAG = "DEPTHACT_FORMAT"
DEPTH_TRACK, COLOUR_TRACK = "DEPTH", "COLOR"  # k4arecorder uses the same titles
_CAMERA_TAG, _FPS_TAG = "DEPTHACT_CAMERA", "DEPTHACT_FPS"


def encode_tags(camera: Camera, fps: float) -> dict[str, str]:
    return {
        VERSION_TAG: str(VERSION),
        _CAMERA_TAG: json.dumps(asdict(camera), default=lambda number: number.item()),
        _FPS_TAG: str(float(fps)),
    }


def decode_tags(path: Path, tags: Mapping[str, str]) -> tuple[Camera, float]:
    """Return the camera and its nominal frame rate."""
    if (version := int(tags[VERSION_TAG])) > VERSION:
        raise DepthactError(
            f"{path} is a recording of format version {version}, and this program reads up to "
            f"version {VERSION}. Update depthact."
        )
    fields = json.loads(tags[_CAMERA_TAG])
    camera = Camera(
        int(fields["width"]),
        int(fields["height"]),
        float(fields["fx"]),
        float(fields["fy"]),
        float(fields["cx"]),
        float(fields["cy"]),
        tuple(map(float, fields["distortion"])),
        bool(fields["cut_out"]),
    )
    return camera, float(tags[_FPS_TAG])
