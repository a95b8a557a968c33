"""Titles of models that name their classifier."""

from pathlib import Path

from ....models.store import read_classifier_name
from ...session import ModelState


def format_model_title(state: ModelState) -> str:
    return _append_classifier(state.title, state.model.card.recipe.classifier_name)


def read_model_title(name: str) -> str:
    """Return the title of a bundled model or a model file, without loading its arrays."""
    return _append_classifier(Path(name).stem, read_classifier_name(name))


def _append_classifier(title: str, classifier_name: str) -> str:
    is_named = classifier_name.lower() in title.lower()
    return title if is_named else f"{title} · {classifier_name}"
