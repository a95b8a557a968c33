import pytest

from depthact.core.errors import DepthactError
from depthact.core.pipeline import detect_events
from depthact.devices.factory import open_source
from depthact.models.data.datasets import read_directory_examples
from depthact.models.data.examples import ExampleReader
from depthact.models.evaluation.evaluator import evaluate_recipe
from depthact.models.recipes import RECIPES, Recipe, get_recipe
from depthact.models.store import load_model, save_model
from depthact.models.training.trainer import TrainingOptions, train_model

READER = ExampleReader(use_cache=True)


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_every_listed_parameter_can_be_set_and_stored(recipe):
    def format_value(value):
        return ",".join(map(str, value)) if isinstance(value, tuple) else value

    assert (
        recipe.apply_assignments(
            [f"{k}={format_value(v)}" for k, v in recipe.get_parameters().items()]
        )
        == recipe
    )
    assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe


def test_another_classifier_brings_its_own_parameters():
    recipe = get_recipe("mhi-mmcrr", ["textures = Hu, gabor", "classifier=SVM", "c=3"])
    assert (recipe.descriptor.textures, recipe.classifier.create_classifier().C) == (
        ("hu", "gabor"),
        3,
    )


def test_the_modality_boundary_comes_from_the_descriptor():
    assert get_recipe("mhi-mmcrr", ["profiles=false"]).classifier.boundary == 88
    coloured = get_recipe("mhi-mmcrr", ["profiles=false", "images=dmhi,rdmhi"])
    assert coloured.classifier.boundary == 600


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("classifier=forest", "classifier cannot be 'forest'. Use one of .*'svm'"),
        ("weights=1,2", "three weights"),
        ("textures=sift", "'ahb', 'gist'"),
        ("images=", "at least 1"),
        ("alpha=nan", "alpha cannot be"),
        ("points=4", "has the names"),
    ],
)
def test_an_invalid_assignment_lists_the_allowed_values(assignment, message):
    with pytest.raises(DepthactError, match=message):
        get_recipe("mhi-mmcrr", [assignment])


@pytest.fixture(scope="module")
def clips(data):
    """Three actions, once each by four people."""
    stems = {f"a{action}_s{s}_t1_depth" for action in (1, 3, 4) for s in (1, 2, 3, 5)}
    return [
        example
        for example in read_directory_examples(data / "UTD-MHAD")
        if example.path.stem in stems
    ]


@pytest.mark.parametrize(
    ("name", "assignments"),
    [
        ("dmm-lbp", ["components=12"]),
        ("mhi-mmcrr", ["images=dmhi,rdmhi"]),
        ("mhi-mmcrr", ["classifier=svm"]),
        ("mhi-mmcrr", ["classifier=crc"]),
    ],
)
def test_a_saved_model_detects_an_unseen_subjects_action(clips, tmp_path, name, assignments):
    recipe = get_recipe(name, [*assignments, "variants=1"])
    train_clips = [clip for clip in clips if clip.subject != "2"]
    trained = train_model(train_clips, recipe, TrainingOptions(reader=READER)).model
    save_model(trained, tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    test_clips = [clip for clip in clips if clip.subject == "2"]
    assert list(model.classify_clips(test_clips, READER)) == list(
        trained.classify_clips(test_clips, READER)
    )
    with open_source(test_clips[-1].path) as source:
        assert [event.label for event in detect_events(model.create_engine(), source.frames())] == [
            test_clips[-1].label
        ]


def test_calibration_changes_confidences_but_not_labels(clips):
    recipe, options = get_recipe("mhi-mmcrr", ["variants=0"]), TrainingOptions(reader=READER)
    raw, calibrated = (
        evaluate_recipe(clips, recipe, "odd-subjects", options, calibrated=calibrated).predictions
        for calibrated in (False, True)
    )
    assert [prediction.label for prediction in raw] == [
        prediction.label for prediction in calibrated
    ]
    assert raw[0].confidence != calibrated[0].confidence
