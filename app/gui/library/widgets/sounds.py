"""Sound cues for a performer who is not looking at the screen."""

import wave
from pathlib import Path
from typing import Any

import numpy as np
from PyQt6.QtCore import QLoggingCategory, QObject, QTemporaryDir, QUrl
from PyQt6.QtWidgets import QApplication

SAMPLE_RATE_HZ = 44_100
# Each cue is a list of notes: (frequency in hertz, duration in seconds).
TONES = {
    "tick": [(660, 0.08)],
    "go": [(1320, 0.3)],
    "hold": [(880, 0.3)],
    "recorded": [(880, 0.09), (1175, 0.14)],
    "retry": [(330, 0.15), (247, 0.25)],
    "done": [(660, 0.12), (880, 0.12), (1320, 0.3)],
}


class SoundPlayer(QObject):
    """Plays TONES, or the system beep if Qt Multimedia or an audio output is unavailable."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._effects: dict[str, Any] = {}
        QLoggingCategory.setFilterRules("qt.multimedia.*=false")
        try:  # The import fails if the system's audio libraries are not installed.
            from PyQt6.QtMultimedia import QMediaDevices, QSoundEffect
        except ImportError:
            return
        self._directory = QTemporaryDir()
        for name in TONES if QMediaDevices.audioOutputs() and self._directory.isValid() else ():
            path = Path(self._directory.filePath(f"{name}.wav"))
            write_tone(path, name)
            effect = self._effects[name] = QSoundEffect(self)
            effect.setSource(QUrl.fromLocalFile(str(path)))

    @property
    def has_output(self) -> bool:
        return bool(self._effects)

    def play_tone(self, name: str) -> None:
        if name in self._effects:
            self._effects[name].play()
        else:
            QApplication.beep()


def write_tone(path: Path, name: str) -> None:
    notes = []
    for frequency_hz, seconds in TONES[name]:
        times = np.arange(round(seconds * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
        # A 10 ms fade at both ends prevents clicks.
        envelope = np.minimum(np.minimum(times, seconds - times) / 0.01, 1)
        notes.append(0.6 * envelope * np.sin(2 * np.pi * frequency_hz * times))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes((np.concatenate(notes) * 32767).astype(np.int16).tobytes())
