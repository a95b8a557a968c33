"""The window's saved settings."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import BaseModel, Field

from ...core.errors import DepthactError
from ...core.tracking.zone import Zone
from ...devices.atomic import write_atomically
from ...models.store import DEFAULT_MODEL
from ..session import SourceRequest

VERSION = 1
MAX_RECENT_COUNT = 8

SensitivityLevel = Annotated[float, Field(ge=0, le=1)]


def get_default_library_directory() -> Path:
    return platformdirs.user_documents_path() / "depthact"


class Preferences(BaseModel):
    """Field names are the keys of `window.json`.

    `recent` and `model_files` are newest first. `geometry` is `QWidget.saveGeometry`, in hex.
    """

    version: int = VERSION
    model: str = DEFAULT_MODEL
    second_model: str | None = None
    model_files: list[str] = []
    recent: list[SourceRequest] = []
    mirrored: bool = False
    loop: bool = True
    sensitivity: SensitivityLevel = 0.5
    overrides: dict[str, SensitivityLevel] = {}
    zone: Zone | None = None
    recordings: Path = Field(default_factory=lambda: platformdirs.user_videos_path() / "depthact")
    library: Path = Field(default_factory=get_default_library_directory)
    sound_cues: bool = True
    record_colour: bool = True
    osc_address: str = "127.0.0.1:9000"
    geometry: str = ""

    def add_recent_source(self, request: SourceRequest) -> None:
        others = [other for other in self.recent if other.spec != request.spec]
        self.recent = [request, *others][:MAX_RECENT_COUNT]

    def add_recent_model_file(self, path: str) -> None:
        self.model_files = list(dict.fromkeys([path, *self.model_files]))[:MAX_RECENT_COUNT]


class PreferencesFile:
    """`preferences` holds every valid setting, and `error_message` names the invalid ones."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.preferences, self.error_message = Preferences(), ""
        try:
            self._parse_preferences(path.read_bytes())
        except FileNotFoundError:
            pass
        except OSError as error:
            self.error_message = (
                f"{path} cannot be read: {error.strerror}. The defaults are in use."
            )
        self._saved_json = self._serialise_preferences()

    def save_changes(self) -> None:
        """Write the file if a setting changed. After an error, the next call tries again."""
        if (text := self._serialise_preferences()) != self._saved_json:
            with write_atomically(self._path) as file:
                file.write(text.encode())
            self._saved_json = text

    def _serialise_preferences(self) -> str:
        return json.dumps(self.preferences.model_dump(), indent=2, default=str)

    def _parse_preferences(self, data: bytes) -> None:
        try:
            stored = json.loads(data)
        except ValueError:
            stored = None
        if not isinstance(stored, dict):
            self._back_up_invalid_file(data, "is damaged, so the defaults are in use")
        elif (version := stored.get("version", VERSION)) != VERSION:
            self._back_up_invalid_file(
                data, f"has the unknown version {version}, so the defaults are in use"
            )
        else:
            valid_settings = {
                name: value for name, value in stored.items() if _is_valid_setting(name, value)
            }
            self.preferences = Preferences.model_validate(valid_settings)
            if invalid_keys := ", ".join(name for name in stored if name not in valid_settings):
                self._back_up_invalid_file(
                    data, f"is damaged, so these settings were reset: {invalid_keys}"
                )

    def _back_up_invalid_file(self, data: bytes, reason: str) -> None:
        """Keep a copy, since the file may be the only record of the library's path."""
        self.error_message = f"{self._path} {reason}."
        with suppress(DepthactError):
            with write_atomically(backup_path := self._path.with_suffix(".old")) as file:
                file.write(data)
            self.error_message += f" A copy is kept as {backup_path.name}."


def _is_valid_setting(name: str, value: object) -> bool:
    try:
        Preferences.model_validate({name: value})
    except (ValueError, DepthactError):
        return False
    return True


def get_preferences_path() -> Path:
    return platformdirs.user_config_path("depthact", appauthor=False) / "window.json"
