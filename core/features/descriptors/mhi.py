"""The `mhi-mmcrr` recipe's descriptor: textures of motion history images (MHIs)."""

from typing import ClassVar, Literal

import cv2
import numpy as np
from pydantic import Field

from ...frame import Image
from ...settings import Settings
from ..motion_maps import MotionMaps
from . import Vector
from .texture import IMAGE_SIZE_PX, TEXTURE_FUNCTIONS, FloatImage, Texture

MhiName = Literal["dmhi", "rdmhi", "rmhi"]

_BORDER_PX = 4  # padding of a crop, so that circular filtering does not join opposite edges
_BLANK = np.zeros((IMAGE_SIZE_PX, IMAGE_SIZE_PX), np.float32)


class MhiDescriptor(Settings):
    """Each of the `textures` of each of the cropped `images`, all scaled to the same norm.

    `profiles` prepends the first texture of the side and top views' history images.
    """

    kind: Literal["history"] = "history"
    images: tuple[MhiName, ...] = Field(default=("dmhi",), min_length=1, max_length=3)
    textures: tuple[Texture, ...] = Field(default=("ahb", "gist"), min_length=1, max_length=4)
    profiles: bool = True

    max_proposals: ClassVar[int] = 4

    @property
    def needs_colour(self) -> bool:
        return set(self.images) != {"dmhi"}

    @property
    def boundary(self) -> int:
        """The index at which the second modality starts: the second image, or else texture."""
        first = self.textures if len(self.images) > 1 else self.textures[:1]
        sizes = [len(TEXTURE_FUNCTIONS[texture](_BLANK)) for texture in first]
        return sum(sizes) + 2 * self.profiles * sizes[0]

    def advance_tick(self, maps: MotionMaps) -> None:
        """Do nothing, because the maps hold all the required state."""

    def compute_vector(self, maps: MotionMaps, start_tick: int, end_tick: int) -> Vector:
        texture_functions = [TEXTURE_FUNCTIONS[texture] for texture in self.textures]
        parts = (
            [
                texture_functions[0](crop_to_content(view))
                for view in maps.compute_profile_mhis(start_tick, end_tick)
            ]
            if self.profiles
            else []
        )
        for name in self.images:
            image = getattr(maps, f"compute_{name}")(start_tick, end_tick)
            cropped = _BLANK if image is None else crop_to_content(image)
            if name == "dmhi":
                cropped = cropped**2  # weights a reach towards the camera above the outline
            parts += [compute_texture(cropped) for compute_texture in texture_functions]
        vector = np.concatenate([part / (np.linalg.norm(part) + 1e-12) for part in parts])
        return vector / np.float32(np.sqrt(len(parts)))


def crop_to_content(image: Image) -> FloatImage:
    """Crop to the non-zero pixels, resize to a square, and scale the values to 0-1."""
    left, top, width, height = cv2.boundingRect(image)
    if width == 0:
        return _BLANK
    box = image[top : top + height, left : left + width] / np.float32(255)
    return np.pad(
        cv2.resize(box, (IMAGE_SIZE_PX - 2 * _BORDER_PX,) * 2, interpolation=cv2.INTER_AREA),
        _BORDER_PX,
    )
