"""Small images of a clip's motion maps, for embedding in the HTML report."""

from base64 import b64encode

import cv2
import numpy as np

from ...core.errors import DepthactError
from ..data.examples import Example, ExampleReader
from ..extractor import FeatureExtractor
from ..recipes import Recipe


def encode_maps_uri(example: Example, recipe: Recipe) -> str | None:
    """Return a PNG data URI of the front, side and top DMMs and the DMHI, side by side.

    The result is None if the clip can no longer be read.
    """
    try:
        clip = ExampleReader().read_observations(example, recipe)
    except DepthactError:
        return None
    maps = FeatureExtractor(recipe).compute_maps(clip).render_maps()
    image = cv2.applyColorMap(np.hstack([*maps.dmm[0], maps.dmhi]), cv2.COLORMAP_MAGMA)
    return f"data:image/png;base64,{b64encode(cv2.imencode('.png', image)[1].tobytes()).decode()}"
