"""Rows that train on one real data set's own clips, and use no rendered scene."""

from dataclasses import replace

from depthact.models.data.datasets import read_directory_examples
from depthact.models.evaluation.evaluator import evaluate_model, evaluate_recipe
from depthact.models.model import Model
from depthact.models.pretrained.specs import PRETRAINED_SPECS
from depthact.models.recipes import get_recipe
from depthact.models.training.trainer import TrainingOptions, train_model

from ..scenes.office import DATA_DIRECTORY
from .metrics import Metrics

# Actions that occur in both MSRAction3D (M) and UTD-MHAD (U).
SHARED_ACTIONS = {
    "wave": "M1 U3", "catch": "M4 U20", "throw": "M6 U5", "draw-x": "M7 U8", "clap": "M10 U4",
    "jog": "M16 U22", "tennis-swing": "M17 U15", "tennis-serve": "M18 U17",
    "pick-up-and-throw": "M20 U21",
}  # fmt: skip


def measure_cross_dataset(_base: Model, seed: int) -> Metrics:
    """Train on trimmed clips of MSRAction3D alone, and test on those of UTD-MHAD."""
    spec = replace(PRETRAINED_SPECS["everyday"], actions=SHARED_ACTIONS)
    examples = spec.load_examples(DATA_DIRECTORY)
    msr_examples = [example for example in examples if example.subject_key.startswith("MSR")]
    options = TrainingOptions(seed, live=False, validate=False)
    model = train_model(msr_examples, spec.recipe, options).model
    result = evaluate_model(model, [example for example in examples if example not in msr_examples])
    return {"clips": len(result.predictions), "accuracy": result.accuracy}


def measure_chalearn(base: Model, seed: int) -> Metrics:
    """Teach one example of each gesture of devel01, and recognise its uncut videos."""
    examples = read_directory_examples(DATA_DIRECTORY / "ChaLearn")
    options = TrainingOptions(seed, base=base)
    result = evaluate_recipe(examples, get_recipe("motion"), "first-take", options)
    return {"actions": result.events.action_count, **result.events.get_metrics()}
