"""A model's metadata, which its file stores as JSON."""

from pydantic import Field

from ..core.detection.config import ActionStats, DetectorSettings
from ..core.settings import Settings, create_aliased_field
from .estimators.calibration import Calibration
from .provenance import anonymize_clip_ids, anonymize_subjects, is_anonymous
from .recipes import Recipe

FORMAT_VERSION = 2
FEATURE_VERSION = 1  # increment whenever the same recipe would give different features


class ValidationSummary(Settings):
    """The cross-validated `accuracy` on `total` clips. `held_out` is "subjects" or "takes"."""

    held_out: str = create_aliased_field("left_out")
    accuracy: float
    total: int

    def __str__(self) -> str:
        return f"{self.accuracy:.1%} of {self.total} clips, with {self.held_out} held out in turn"


class ModelCard(Settings):
    """`action_stats` is keyed by label, in the model's order.

    `clips` and `people` identify the training data (see `provenance.py`). `actions` maps the
    actions of public data sets, keyed as "MSRAction3D 1", to this model's labels.
    """

    format_version: int = FORMAT_VERSION
    feature_version: int = FEATURE_VERSION
    recipe: Recipe
    action_stats: dict[str, ActionStats] = create_aliased_field("habits", min_length=1)
    calibration: Calibration
    detector: DetectorSettings = DetectorSettings()
    validation: ValidationSummary | None = None
    summary: str = ""
    credits: tuple[str, ...] = ()
    clips: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    actions: dict[str, str] = Field(default_factory=dict)

    @property
    def has_anonymous_subjects(self) -> bool:
        """Whether `people` hides some subjects' names, so that a test subject may be among them."""
        return any(map(is_anonymous, self.people))

    def anonymize_provenance(self) -> "ModelCard":
        """Return a copy with no subject names or file names. Their counts are unchanged."""
        clips, people = anonymize_clip_ids(self.clips), anonymize_subjects(self.people)
        return self.model_copy(update={"clips": clips, "people": people})

    def describe_fields(self) -> list[tuple[str, str]]:
        """Return (heading, plain text) pairs for display."""
        recipe = self.recipe
        subjects = [subject for subject in self.people if not is_anonymous(subject)]
        if anonymous_count := len(self.people) - len(subjects):
            subjects.append(f"{anonymous_count} anonymous")
        lines = [
            ("About", self.summary),
            ("Recipe", recipe.name),
            ("Classifier", recipe.classifier_name),
            ("Needs", "depth and colour" if recipe.descriptor.needs_colour else "depth"),
            ("Tracks", "the nearest hand" if recipe.part == "hand" else "the body"),
            ("Actions", ", ".join(x for x in self.action_stats if x not in self.detector.poses)),
            ("Poses", ", ".join(self.detector.poses)),
            ("Trained on", f"{len(self.clips)} files"),
            ("Subjects", ", ".join(subjects)),
            ("Accuracy", str(self.validation or "not measured: too few examples")),
            ("Credit", "; ".join(self.credits)),
        ]
        return [(heading, text) for heading, text in lines if text]
