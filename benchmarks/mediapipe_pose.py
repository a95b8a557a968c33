"""Times MediaPipe Pose on colour videos: PYTHON benchmarks/mediapipe_pose.py VIDEO...

`benchmarks.comparison` runs this file in an environment that has `mediapipe==0.10.14`, so it must
not import depthact. It prints a JSON list of the CPU milliseconds of each frame with a pose.
"""

import json
import sys
import time
from collections.abc import Iterator, Sequence

import cv2
import mediapipe
import numpy as np


def read_rgb_frames(path: str) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(path)
    while (image := capture.read()[1]) is not None:
        yield cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def measure_pose_costs_ms(paths: Sequence[str]) -> list[float]:
    """Use the default settings. The first video is a warm-up, and decoding is not timed."""
    costs_ms = []
    with mediapipe.solutions.pose.Pose() as pose:
        for index, path in enumerate(paths):
            for image in list(read_rgb_frames(path)):
                started = time.process_time()  # the graph runs on its own threads
                has_pose = pose.process(image).pose_landmarks is not None
                if index and has_pose:
                    costs_ms.append(1000 * (time.process_time() - started))
    return costs_ms


if __name__ == "__main__":
    print(json.dumps(measure_pose_costs_ms(sys.argv[1:])))
