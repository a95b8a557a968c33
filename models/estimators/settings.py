"""The classifiers that a recipe can name, and their parameters."""

from typing import Annotated, Any, ClassVar, Literal, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, field_validator

from ...core.features.descriptors import Vector
from ...core.settings import Settings
from .calibration import Calibration
from .kelm import KelmClassifier, pack_signs
from .mmcrr import MmcrrClassifier
from .svm import SvmClassifier

MAX_KEPT_EXAMPLES = 20_000


class Classifier(Protocol):
    """A fitted classifier. A model file holds the attributes in `STORED_ATTRIBUTES`.

    `examples_` are the rows that it keeps, and `members_` are their indices in `classes_`.
    """

    STORED_ATTRIBUTES: ClassVar[tuple[str, ...]]
    classes_: NDArray[Any]
    examples_: NDArray[Any]
    members_: NDArray[np.intp]

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self: ...

    def compute_scores(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        """Return (samples, classes). A higher score means a more likely class."""


class _ClassifierSettings(Settings):
    """`default_calibration` is used when there are too few examples to fit a calibration."""

    max_examples: int = Field(default=3000, ge=10, le=MAX_KEPT_EXAMPLES)

    default_calibration: ClassVar[Calibration]
    is_regressor: ClassVar[bool] = False  # whether it can learn from partial fits

    def encode_row(self, vector: Vector) -> NDArray[Any]:
        """Convert a feature vector to the classifier's input format."""
        return vector

    def get_row_format(self) -> dict[str, Any]:
        """Return the parameters that decide what `encode_row` gives."""
        return self.model_dump(include={"kind", "signs", "deadband"})

    def create_classifier(self) -> Classifier:
        raise NotImplementedError

    def fit(self, rows: NDArray[Any], classes: ArrayLike, folds: ArrayLike) -> Classifier:
        """Fit a new classifier. In tuning, rows with equal `folds` are held out together."""
        return self.create_classifier().fit(rows, classes)


class KelmSettings(_ClassifierSettings):
    """With `signs`, only the sign of each feature is kept: one bit instead of 32.

    A `deadband` adds a second bit, which marks features whose magnitude is under that fraction of
    the vector's root mean square.
    """

    kind: Literal["kelm"] = "kelm"
    C: float = Field(default=1000.0, gt=0, le=1e8)
    gamma: float = Field(default=0.3, gt=0, le=1000)
    signs: bool = False
    deadband: float = Field(default=0.0, ge=0, le=3)

    default_calibration: ClassVar[Calibration] = Calibration(
        inverse_temperature=7, reject_bias=-3.8, reject_scale=0.5
    )

    is_regressor: ClassVar[bool] = True

    def encode_row(self, vector: Vector) -> NDArray[Any]:
        if self.signs and self.deadband:
            threshold = self.deadband * np.sqrt(vector @ vector / len(vector))
            vector = np.concatenate([vector - threshold, vector + threshold])
        return pack_signs(vector) if self.signs else vector

    def create_classifier(self) -> KelmClassifier:
        metric: Literal["hamming", "euclidean"] = "hamming" if self.signs else "euclidean"
        return KelmClassifier(self.C, self.gamma, metric=metric, max_examples=self.max_examples)


class _CodingSettings(_ClassifierSettings):
    default_calibration: ClassVar[Calibration] = Calibration(
        inverse_temperature=13, reject_bias=2.5, reject_scale=0.35
    )

    def encode_row(self, vector: Vector) -> NDArray[Any]:
        return vector.astype(np.float16)  # halves the size of the model file


class CrcSettings(_CodingSettings):
    """Collaborative representation of the whole vector as one modality."""

    kind: Literal["crc"] = "crc"
    alpha: float = Field(default=0.01, ge=1e-6, le=1000)

    def create_classifier(self) -> Classifier:
        return MmcrrClassifier(weights=(0, 0, 1), alpha=self.alpha, max_examples=self.max_examples)


class MmcrrSettings(_CodingSettings):
    """`weights` are those of the two modalities and their fusion; empty means cross-validated.

    The recipe copies `boundary` from its descriptor.
    """

    kind: Literal["mmcrr"] = "mmcrr"
    alpha: float = Field(default=0.001, ge=1e-6, le=1000)
    weights: tuple[Annotated[float, Field(ge=0, le=1000)], ...] = ()
    boundary: int = Field(default=0, ge=0)

    @field_validator("weights")
    @classmethod
    def _check_weights(cls, weights: tuple[float, ...]) -> tuple[float, ...]:
        if weights and (len(weights) != 3 or not any(weights)):
            raise ValueError("Give three weights, not all 0")
        return weights

    def create_classifier(self) -> MmcrrClassifier:
        weights, max_examples = self.weights or None, self.max_examples
        return MmcrrClassifier(
            self.boundary, weights=weights, alpha=self.alpha, max_examples=max_examples
        )

    def fit(self, rows: NDArray[Any], classes: ArrayLike, folds: ArrayLike) -> Classifier:
        return self.create_classifier().fit(rows, classes, folds)


class SvmSettings(_ClassifierSettings):
    kind: Literal["svm"] = "svm"
    C: float = Field(default=10.0, gt=0, le=1e4)
    gamma: float = Field(default=0.5, gt=0, le=1000)

    default_calibration: ClassVar[Calibration] = Calibration(inverse_temperature=4)

    def create_classifier(self) -> Classifier:
        return SvmClassifier(self.C, self.gamma, max_examples=self.max_examples)


ClassifierSettings = Annotated[
    KelmSettings | MmcrrSettings | CrcSettings | SvmSettings, Field(discriminator="kind")
]

# Postures are unit vectors, and those of two different poses are 0.4 to 0.8 apart.
POSE_CLASSIFIER = KelmSettings(C=100, gamma=2.0, max_examples=800)
