"""The schema of a config file. Its top-level keys are the names of the command-line options."""

import csv
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from ...core.analysis import MAX_PEOPLE
from ...core.errors import DepthactError
from ...core.tracking.zone import MAX_EXTENT_MM, Zone
from ...devices.options import SourceOptions
from ...models.data.labels import match_known_name
from ..outputs.osc.addresses import parse_receivers

DEFAULT_LEVEL_KEY = "default"  # of the `sensitivity` table
DEFAULT_LEVEL = 0.5
MAX_TEXT_LENGTH = 300
SOURCE_OPTION_FIELDS = {
    "fps": "fps",
    "focal": "focal_px",
    "depth_unit": "depth_unit_mm",
    "mirrored": "mirrored",
    "rotate": "rotation_degrees",
    "device": "device",
    "depth_mode": "depth_mode",
}
"""The `SourceOptions` field for each key."""

_MAX_EXTENT_M = MAX_EXTENT_MM / 1000


def _validate_colour(colour: str) -> str:
    digits = colour.removeprefix("#").lower()
    if len(digits) not in (3, 6) or digits.strip("0123456789abcdef"):
        raise ValueError(f'{colour!r} is not a colour. Give one in hexadecimal, such as "#ff8800".')
    return "#" + (digits if len(digits) == 6 else "".join(2 * digit for digit in digits))


def _validate_fraction(value: float) -> float:
    """Pydantic's own range errors name only one of the two limits."""
    if not 0 <= value <= 1:
        raise ValueError(f"{value:g} is out of range. Give a value from 0 to 1.")
    return value


def _validate_name(name: str) -> str:
    """Pydantic's own string constraints would refuse a file name that is not UTF-8."""
    if not name or "\0" in name:
        raise ValueError(f"{name!r} is not a valid name. Give a name or a path, or omit it.")
    return name


Colour = Annotated[str, AfterValidator(_validate_colour)]
Fraction = Annotated[float, AfterValidator(_validate_fraction)]
Name = Annotated[str, AfterValidator(_validate_name)]
Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Distance = Annotated[float, Field(ge=0, le=_MAX_EXTENT_M)]
Offset = Annotated[float, Field(ge=-_MAX_EXTENT_M, le=_MAX_EXTENT_M)]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class ZoneConfig(Table):
    """A `Zone` in metres. `image_left` and `image_right` are fractions of the image's width."""

    near_m: Distance = 0.0
    far_m: Distance = _MAX_EXTENT_M
    left_m: Offset = -_MAX_EXTENT_M
    right_m: Offset = _MAX_EXTENT_M
    image_left: Fraction = 0.0
    image_right: Fraction = 1.0

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        values = self.model_dump()
        for low, high in ("near_m", "far_m"), ("left_m", "right_m"), ("image_left", "image_right"):
            if values[low] >= values[high]:
                raise ValueError(
                    f"{low} ({values[low]:g}) must be less than {high} ({values[high]:g})."
                )
        return self

    @classmethod
    def from_zone(cls, zone: Zone) -> Self:
        return cls(
            near_m=zone.near_mm / 1000,
            far_m=zone.far_mm / 1000,
            left_m=zone.left_mm / 1000,
            right_m=zone.right_mm / 1000,
            image_left=zone.left,
            image_right=zone.right,
        )

    def to_zone(self) -> Zone:
        near_mm, far_mm, left_mm, right_mm = (
            round(1000 * metres) for metres in (self.near_m, self.far_m, self.left_m, self.right_m)
        )
        return Zone(near_mm, far_mm, self.image_left, self.image_right, left_mm, right_mm)


class PresentationConfig(Table):
    """The text and colours of presentation mode.

    `names` and `action_colours` are keyed by label. `translations` replaces each built-in message
    that starts with its key. `person_colours` has one colour per slot, and repeats if it is short.
    """

    title: Text = ""
    idle_message: Text = "Step in and try a move"
    prompt: Text = "Try one of these moves"
    background_colour: Colour = "#000000"
    text_colour: Colour = "#e6eaf0"
    person_colours: Annotated[list[Colour], Field(max_length=MAX_PEOPLE)] = []
    names: dict[str, Text] = {}
    action_colours: dict[str, Colour] = {}
    translations: dict[Name, Text] = {}


class Config(Table):
    """A whole setup. None selects the command's default."""

    source: Name | None = None
    fps: float | None = None
    focal: float | None = None
    depth_unit: float | None = None
    mirrored: bool = False
    rotate: int = 0
    device: int = 0
    depth_mode: str = SourceOptions.depth_mode
    wait_for_camera: bool = True
    model: Name | None = None
    actions: list[Name] | None = None
    max_people: Annotated[int, Field(ge=1, le=MAX_PEOPLE)] | None = None
    osc: list[str] = []
    log: Name | None = None
    log_megabytes: Annotated[float, Field(ge=0.001, le=1000)] = 10.0
    log_backups: Annotated[int, Field(ge=1, le=1000)] = 9
    present: bool = False
    realtime: bool = False
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=True)] | None = None
    as_json: bool = Field(default=False, alias="json")
    sensitivity: dict[str, Fraction] = {}
    zone: ZoneConfig | None = None
    presentation: PresentationConfig = PresentationConfig()

    @field_validator("sensitivity", mode="before")
    @classmethod
    def _expand_level(cls, value: object) -> object:
        return value if isinstance(value, Mapping) else {DEFAULT_LEVEL_KEY: value}

    @field_validator("actions", mode="before")
    @classmethod
    def _split_actions(cls, value: object) -> object:
        if (actions := split_actions(value) if isinstance(value, str) else value) == []:
            raise ValueError('The list is empty. List labels, such as ["wave", "clap"].')
        return actions

    @field_validator("osc", mode="before")
    @classmethod
    def _wrap_receiver(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("osc")
    @classmethod
    def _validate_receivers(cls, receivers: list[str]) -> list[str]:
        return parse_receivers(receivers)

    @model_validator(mode="after")
    def _check_source_options(self) -> Self:
        self.create_source_options()
        return self

    def create_source_options(self) -> SourceOptions:
        fields = {field: getattr(self, key) for key, field in SOURCE_OPTION_FIELDS.items()}
        return SourceOptions(**fields)

    def create_zone(self) -> Zone | None:
        return self.zone.to_zone() if self.zone else None

    def get_sensitivity_levels(self) -> tuple[float, dict[str, float]]:
        """Return the level of all actions, and the levels of single actions."""
        overrides = dict(self.sensitivity)
        return overrides.pop(DEFAULT_LEVEL_KEY, DEFAULT_LEVEL), overrides

    def dump_values(self) -> dict[str, Any]:
        """Return the values that differ from the defaults, by key."""
        return self.model_dump(by_alias=True, exclude_defaults=True)

    def check_labels(self, labels: Sequence[str]) -> None:
        """Raise `DepthactError` if a table that is keyed by label has a key outside `labels`."""
        tables: dict[str, Mapping[str, object]] = {
            "sensitivity": self.get_sensitivity_levels()[1],
            "presentation.names": self.presentation.names,
            "presentation.action_colours": self.presentation.action_colours,
        }
        for table_name, table in tables.items():
            for name in table:
                if match_known_name(name, labels) not in labels:
                    raise DepthactError(
                        f"{table_name}: The model has no action {name!r}. It has "
                        f"{', '.join(labels)}."
                    )


def split_actions(text: str) -> list[str]:
    """Split `text` as a CSV row, so that a label with a comma can be quoted."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [cell.strip() for row in rows for cell in row if cell.strip()]
