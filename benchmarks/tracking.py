"""Measure the tracker: python -m benchmarks.tracking [--tuning] [TABLE ...]

The tables are real, composited, simulated and crossings. They use the held-out rooms,
subjects and simulator seeds; --tuning uses the ones that the tracker was developed on.
"""

import csv
import sys
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from depthact.core.tracking.result import TrackingResult
from depthact.core.tracking.tracker import Tracker

from .scenes.office import DATA_DIRECTORY
from .scenes.real_rooms import composite_people
from .scenes.scenarios import SIMULATED_SCENARIOS, create_crossing, render_labelled_frames
from .tracker_data.rooms import RoomRecording, list_body_clips, list_recordings
from .tracking_metrics import TrackingScore, score_tracking

_HELD_OUT_SEED = 1000
_CROSSING_COUNT = 42
_SCENES_PER_STILL = 3
_LABEL_RADIUS_PX = 3
_SCORE_HEADINGS = (
    *("Scene", "Frames", "People found", "Frames with a false person", "Mask IoU"),
    *("Incomplete", "Excess", "ID switches", "Resets"),
)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([headings, ["---"] * len(headings)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


def format_score(name: str, score: TrackingScore) -> tuple[object, ...]:
    return (
        *(name, score.frame_count, f"{score.found_count} of {score.clear_count}"),
        *(score.false_frame_count, f"{np.mean(score.ious):.2f}" if score.ious else ""),
        *(score.incomplete_count, score.excess_count, score.id_switch_count, score.reset_count),
    )


def score_real_sequence(recording: RoomRecording) -> tuple[object, ...]:
    """Score a sequence against the model-labelled trunk pixels in its people.csv.

    A false person is counted only in frames where every visible person is labelled.
    """
    tracker = Tracker()
    results = [tracker.track_people(frame) for frame in recording.read_frames()]
    with (recording.path / "people.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    clear_count = found_count = complete_count = false_count = 0
    for row in rows:
        points = [tuple(map(int, xy.split())) for xy in row["trunk_xy"].split(";") if xy]
        result = results[int(row["frame"])]
        matched = {_find_person_at(result, *point) for point in points} - {None}
        clear_count, found_count = clear_count + len(points), found_count + len(matched)
        if row["others_partly_visible"] == "0":
            complete_count += 1
            false_count += len(result.get_observations("body")) > len(matched)
    found, false = f"{found_count} of {clear_count}", f"{false_count} of {complete_count}"
    return recording.path.name, len(results), found, false, tracker.background_reset_count


def _find_person_at(result: TrackingResult, column: int, row: int) -> int | None:
    window = tuple(
        slice(max(x - _LABEL_RADIUS_PX, 0), x + _LABEL_RADIUS_PX + 1) for x in (row, column)
    )
    counts = {
        person_id: result.render_mask("body", person_id)[window].sum()
        for person_id in result.get_observations("body")
    }
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def print_real_table(held_out: bool) -> None:
    recordings = list_recordings(DATA_DIRECTORY, held_out=held_out)
    rows = [score_real_sequence(r) for r in recordings if (r.path / "people.csv").exists()]
    stills = [r.read_frames()[0] for r in recordings if not r.fps]
    false_count = sum(bool(Tracker().track_people(frame).people) for frame in stills)
    rows.append(("stills of empty rooms", len(stills), "", f"{false_count} of {len(stills)}", ""))
    print_table(
        ("Recording", "Frames", "People found", "Frames with a false person", "Resets"), rows
    )


def print_composited_table(held_out: bool) -> None:
    recordings = list_recordings(DATA_DIRECTORY, held_out=held_out)
    rooms = [r.read_frames()[0] for r in recordings if not r.fps]
    rooms = rooms * _SCENES_PER_STILL if held_out else rooms
    clips, rng = list_body_clips(DATA_DIRECTORY, held_out=held_out), np.random.default_rng(0)
    pairs = [[clips[index] for index in rng.choice(len(clips), 2)] for _ in rooms]
    scenes = list(enumerate(zip(rooms, pairs, strict=True)))
    single = chain.from_iterable(composite_people(r, c[:1], seed) for seed, (r, c) in scenes)
    crossing = chain.from_iterable(
        composite_people(room, pair, seed, is_crossing=True) for seed, (room, pair) in scenes
    )
    streams = {f"one person, {len(scenes)} scenes": single, f"{len(scenes)} crossings": crossing}
    print_table(_SCORE_HEADINGS, (format_score(k, score_tracking(v)) for k, v in streams.items()))


def print_simulated_table(held_out: bool) -> None:
    scores = {
        name: score_tracking(render(_HELD_OUT_SEED * held_out))
        for name, render in SIMULATED_SCENARIOS.items()
    }
    print_table(_SCORE_HEADINGS, (format_score(*item) for item in scores.items()))
    delay_ms = max(score.max_exit_delay_ms for score in scores.values())
    print(f"A track outlived its person by at most {delay_ms} ms.\n")


def print_crossings(held_out: bool) -> None:
    seeds = range(_HELD_OUT_SEED * held_out, _HELD_OUT_SEED * held_out + _CROSSING_COUNT)
    scores = [score_tracking(render_labelled_frames(create_crossing(seed), 4)) for seed in seeds]
    kept_count = sum(
        score.id_switch_count == 0 and score.found_count > 0.9 * score.clear_count
        for score in scores
    )
    print(f"Both identities were kept in {kept_count} of {len(scores)} simulated crossings.\n")


TABLES = {
    "real": print_real_table,
    "composited": print_composited_table,
    "simulated": print_simulated_table,
    "crossings": print_crossings,
}


def main(arguments: list[str]) -> None:
    for name in [argument for argument in arguments if argument != "--tuning"] or TABLES:
        TABLES[name]("--tuning" not in arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
