import shutil
import signal
import threading

import av
import cv2
import numpy as np
import pytest

from depthact.app.cli import main
from depthact.app.outputs import colours
from depthact.app.outputs.export import ExportTargets, export_source
from depthact.app.outputs.maps import write_map
from depthact.app.outputs.text_rendering import render_text
from depthact.core.errors import DepthactError
from depthact.core.pipeline import detect_events
from depthact.core.tracking.frame_sampler import FrameSampler
from depthact.devices.factory import open_source
from depthact.devices.sim import Simulator
from depthact.models.store import load_model
from tests.app.outputs.test_csv_export import read_table
from tests.app.simulated_clips import simulate_action_frames
from tests.devices.builders import make_depth_array, save_images


def run_export(*arguments):
    with pytest.raises(SystemExit) as exit_info:
        main(["export", *map(str, arguments)])
    return exit_info.value.code


def snapshot_directory(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def test_one_pass_writes_all_outputs(wave_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = "--events", "e.csv", "--confidences", "c.csv", "--video", "é v.MP4", "--maps", "maps"
    assert run_export(wave_file, *files) == 0
    frames, model = simulate_action_frames("wave"), load_model()
    [expected], [row] = detect_events(model.create_engine(), frames), read_table(tmp_path / "e.csv")
    assert row.pop("label") == expected.label == "wave"
    assert row.pop("event_type") == "action"
    assert all(float(row[key]) == pytest.approx(getattr(expected, key), abs=1e-4) for key in row)

    rows = read_table(tmp_path / "c.csv")
    assert [float(row["seconds"]) for row in rows] == [frame.time_ms / 1000 for frame in frames]
    assert float(rows[0]["wave"]) == 0 and max(float(row["wave"]) for row in rows) > 0.8

    with av.open(tmp_path / "é v.MP4") as video:
        assert video.duration / 1e6 == pytest.approx(frames[-1].time_ms / 1000 + 1.5, abs=0.1)
        first, *_, last = video.decode(video=0)
    headlines = [image.to_ndarray(format="rgb24")[70:140, 790:1240, 1] for image in (first, last)]
    assert headlines[0].max() < 150 < headlines[1].max()

    assert len(list((tmp_path / "maps").iterdir())) == 10
    front = cv2.imread("maps/dmm-front-whole.png")[..., 1] > 100
    assert front[:288, :288].sum() > 0.8 * front.sum()  # the raised right hand


def test_start_and_seconds_select_the_rows(wave_file, tmp_path):
    assert (
        run_export(wave_file, "--confidences", tmp_path / "c.csv", "--start", 1, "--seconds", 1)
        == 0
    )
    times = [float(row["seconds"]) for row in read_table(tmp_path / "c.csv")]
    assert (times[0], len(times)) == (1, 15)


def test_cancellation_changes_no_file(wave_file, tmp_path):
    def cancel(stage, completed_count, total_count):
        if completed_count > total_count / 10:
            raise DepthactError("cancelled")

    (tmp_path / "v.mp4").write_text("old")
    targets = ExportTargets(
        tmp_path / "e.csv", tmp_path / "c.csv", tmp_path / "v.mp4", tmp_path / "m"
    )
    with pytest.raises(DepthactError, match="cancelled"):
        export_source(open_source(wave_file), load_model(), targets, progress=cancel)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("take.mkv", "No output"),
        ("take.mkv --video take.mkv --overwrite", "part of the source"),
        ("frames --maps frames/../frames --overwrite", "part of the source"),
        ("take.mkv --events old.csv", "--overwrite"),
        ("sim --seconds 1 --video renamed.mp4 --overwrite", "is a recording"),
        ("take.mkv --events a.csv --repetitions a.csv", "named twice"),
        ("take.mkv --events a.csv --actions wave,fly", "no action 'fly'"),
        ("take.mkv --model old.csv --events old.csv --overwrite", "is the model"),
        ("take.mkv --events a.csv --confidences ./a.csv", "named twice"),
        ("take.mkv --video a.avi", "ends in .mp4"),
        ("take.mkv --video old.csv/a.mp4", "cannot be written"),
        ("take.mkv --confidences a.csv --events old.csv/a.csv", "cannot be written"),
        ("take.mkv --events a.csv --start 99", "earlier --start"),
        ("take.mkv --events a.csv --seconds 0", "interval is empty"),
        ("frames --maps maps --events a.csv", "no person"),
        ("sim --events a.csv", "never ends"),
        ("sim --maps maps --seconds 500", "at most 120 s"),
    ],
)
def test_refused_export_changes_no_file(
    wave_file, tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(wave_file, "take.mkv")
    shutil.copy(wave_file, "renamed.mp4")
    save_images(tmp_path / "frames", make_depth_array())
    (tmp_path / "old.csv").write_text("old")

    before = snapshot_directory(tmp_path)
    assert run_export(*arguments.split()) == 2
    assert message in capsys.readouterr().err and snapshot_directory(tmp_path) == before


def test_grey_map_preserves_values(tmp_path):
    values = np.arange(256, dtype=np.uint8).reshape(16, 16)
    write_map(tmp_path / "a.png", values, grey=True)
    assert np.array_equal(cv2.imread(str(tmp_path / "a.png"), cv2.IMREAD_UNCHANGED), values)


def test_rendered_labels_are_distinct_and_fit():
    labels = "ü", "ö", "мах", "шаг", "挥手", "鼓掌", "\U0010fff0", "\U0010fff1", "a\n" * 500
    masks = [render_text(label, 20, 200) for label in labels]
    assert len({mask.tobytes() for mask in masks}) == len(labels)
    assert all(mask.getbbox() and mask.width <= 202 for mask in masks)


def test_map_export_tracks_every_frame_once(wave_file, tmp_path, monkeypatch):
    times_ms, sample_frame = [], FrameSampler.sample_frame

    def record_frame(self, frame):
        times_ms.append(frame.time_ms)
        return sample_frame(self, frame)

    model = load_model()
    monkeypatch.setattr(FrameSampler, "sample_frame", record_frame)
    export_source(open_source(wave_file), model, ExportTargets(tmp_path / "e.csv", maps=tmp_path))
    assert times_ms == [frame.time_ms for frame in simulate_action_frames("wave")]


@pytest.fixture
def interrupted_simulator(monkeypatch):
    """`sim` receives Ctrl-C after 1 s, and delivers no more frames once it is closed."""
    is_closed = threading.Event()

    def read_frames(self, start=0):
        yield from map(self.frame, range(0, 32, 2))
        signal.raise_signal(signal.SIGINT)
        assert is_closed.wait(60)

    monkeypatch.setattr(Simulator, "frames", read_frames)
    monkeypatch.setattr(Simulator, "read_analysis_frames", read_frames)
    monkeypatch.setattr(Simulator, "close", lambda self: is_closed.set())


def test_partial_export_replaces_no_file(interrupted_simulator, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("e.csv", "c.csv", "v.mp4", "e.partial.csv"):
        (tmp_path / name).write_text("old")
    outputs = "--events", "e.csv", "--confidences", "c.csv", "--video", "v.mp4"
    assert run_export("sim", "--seconds", 60, "--overwrite", *outputs) == 130
    assert "partial: it stopped at 1.0 s" in capsys.readouterr().err
    is_old = {path.name: data == b"old" for path, data in snapshot_directory(tmp_path).items()}
    assert is_old == {
        **dict.fromkeys(["e.csv", "c.csv", "v.mp4", "e.partial.csv"], True),
        **dict.fromkeys(["e.partial-2.csv", "c.partial.csv", "v.partial.mp4"], False),
    }
    assert len(read_table(tmp_path / "c.partial.csv")) == 16


def test_partial_export_to_a_new_file_is_reported(interrupted_simulator, tmp_path, capsys):
    assert run_export("sim", "--seconds", 60, "--confidences", tmp_path / "c.csv") == 0
    assert "partial" in capsys.readouterr().err.replace(str(tmp_path), "")
    assert len(read_table(tmp_path / "c.csv")) == 16


@pytest.mark.parametrize("should_close", [False, True])
def test_export_of_a_file_is_partial_only_if_it_is_closed(wave_file, tmp_path, should_close):
    def close_source(stage, completed_count, total_count):
        if should_close and completed_count > total_count / 2:
            source.close()

    source, targets = open_source(wave_file), ExportTargets(tmp_path / "e.csv")
    targets.events.write_text("old")
    result = export_source(source, load_model(), targets, progress=close_source)
    assert result.is_partial == (targets.events.read_text("utf-8") == "old") == should_close


def test_export_of_two_people(two_people_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = "--repetitions", "r.csv", "--confidences", "c.csv", "--video", "v.mp4"
    assert run_export(two_people_file, "--max-people", 2, "--actions", "wave,squat", *outputs) == 0
    rows = sorted(read_table(tmp_path / "r.csv"), key=lambda row: row["label"])
    assert [(row["label"], row["repetition_count"], row["set_size"]) for row in rows] == [
        ("squat", "1", "2"),
        ("squat", "2", "2"),
        ("wave", "1", "1"),
    ]
    assert list(read_table(tmp_path / "c.csv")[0])[3:] == ["wave", "squat"]

    with av.open("v.mp4") as video:
        *_, last = video.decode(video=0)
    depth_image = last.to_ndarray(format="rgb24")[100:608, 24:760].astype(int)
    median_columns = []
    for slot in (1, 2):
        colour = list(bytes.fromhex(colours.get_person_colour(slot)[1:]))
        _, columns = np.nonzero(abs(depth_image - colour).max(axis=2) < 25)
        assert len(columns) > 3000
        median_columns.append(np.median(columns))
    expected_columns = [368 - 662 * 0.35 / 2.6, 368 + 662 * 0.95 / 3.3]  # pinhole projection
    assert sorted(median_columns) == pytest.approx(expected_columns, abs=25)
