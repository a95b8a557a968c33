import pytest

from depthact.app.library import bulk_edits
from depthact.app.library.capture.planning import (
    CaptureOptions,
    parse_action_names,
    plan_retakes,
    plan_takes,
    prepare_capture,
)
from depthact.app.library.library import Library
from depthact.core.errors import DepthactError


def summarise_requests(requests):
    return [(request.label, request.repetition_count, request.is_pose) for request in requests]


def test_typed_names_take_the_spelling_of_the_library(library):
    names = parse_action_names("WAVE, jump;\n\n Jump ")
    plan = prepare_capture(library, names, " ann", CaptureOptions(example_count=2))
    assert [request.label for request in plan.requests] == ["wave", "wave", "jump", "jump", "none"]
    assert (plan.subject, library.contents.actions) == ("Ann", ["wave", "clap", "jump"])


def test_plan_without_actions_is_refused_and_writes_nothing(tmp_path):
    with pytest.raises(DepthactError, match="Type the name"):
        prepare_capture(Library(tmp_path / "library"), [], "", CaptureOptions())
    assert not (tmp_path / "library").exists()


def test_actions_are_planned_as_sets_but_poses_singly():
    options = CaptureOptions(example_count=2, as_sets=True, include_negative=False)
    requests = plan_takes(["squat", "star"], options, poses=["star"])
    assert summarise_requests(requests) == [
        ("squat", 2, False),
        ("star", 1, True),
        ("star", 1, True),
    ]


def test_long_set_is_divided_evenly():
    options = CaptureOptions(example_count=41, as_sets=True, include_negative=False)
    assert [request.repetition_count for request in plan_takes(["squat"], options)] == [13, 14, 14]


def test_retakes_replace_the_clips_of_one_subject(library):
    bulk_edits.set_action_is_pose(library, "clap", True)
    clips = library.contents.accepted_clips
    plan = plan_retakes(library.contents, clips[:2])
    assert summarise_requests(plan.requests) == [("wave", 1, False), ("clap", 1, True)]
    assert ([request.replaces for request in plan.requests], plan.subject) == (clips[:2], "Ann")
    with pytest.raises(DepthactError, match="one subject"):
        plan_retakes(library.contents, clips)
