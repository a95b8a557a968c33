from pathlib import Path

import pytest

from depthact.app.installation.config import Config
from depthact.app.installation.config_file import load_config, override_config, save_config
from depthact.core.errors import DepthactError
from depthact.core.tracking.zone import Zone
from depthact.devices.options import SourceOptions

TEXT = """\
# Opening night
source = "takes/séance.mkv"  # a rehearsal
model = "Everyday"
rotate = 90
device = 0
actions = ["wave", "draw-x"]
osc = "127.0.0.1:9000"
sensitivity = 0.25

[zone]
near_m = 2
left_m = -0.75

[presentation.names]
draw-x = "画叉"
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "show.toml").write_text(TEXT, encoding="utf-8")
    return tmp_path / "show.toml"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_values_are_read_and_paths_are_relative_to_the_file(path, encoding, newline):
    path.write_text(TEXT, encoding=encoding, newline=newline)
    config = load_config(path)
    assert (Path(config.source), config.model) == (path.parent / "takes/séance.mkv", "Everyday")
    assert config.create_source_options() == SourceOptions(rotation_degrees=90)
    assert config.create_zone() == Zone(near_mm=2000, left_mm=-750)
    assert config.get_sensitivity_levels() == (0.25, {})
    assert (config.osc, config.presentation.names) == (["127.0.0.1:9000"], {"draw-x": "画叉"})


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("sensitivty = 0.4", "no key 'sensitivty'. Did you mean 'sensitivity'"),
        ("max-people = 2", "Did you mean 'max_people'"),
        ("[zone]\nnear = 2", r"in \[zone\]. Did you mean 'near_m'"),
        ("[presentation]\nbackground_color = '#000'", "Did you mean 'background_colour'"),
        ("[zone]\nosc = '127.0.0.1:9000'", "Move it above the first"),
        ("title = 'A'", r"Move it under \[presentation\]"),
        ("qqq = 1", "The keys are source, "),
        ("max_people = 7", "max_people is 7. It should be less than or equal to 6"),
        ("present = 'yes'", "present is 'yes'. Give true or false"),
        ("sensitivity = nan", "sensitivity is nan"),
        ("actions = []", "actions: The list is empty"),
        ("rotate = 45", "Give 0, 90, 180 or 270"),
        ("osc = ['9000']", "HOST:PORT"),
        ("[zone]\nnear_m = 3\nfar_m = 2", r"near_m \(3\) must be less than far_m \(2\)"),
        ("[presentation]\ntext_colour = 'red'", "'red' is not a colour"),
        ("\nsource = kinect", "not valid TOML.*line 2"),
        pytest.param("#" * 300_000, "limit of 256 kB", id="oversized"),
    ],
)
def test_invalid_file_is_refused_with_the_cause(path, text, expected_message):
    path.write_text(text)
    with pytest.raises(DepthactError, match=f"show.toml.*{expected_message}"):
        load_config(path)


def test_options_replace_values_and_merge_tables(path):
    options = {"rotate": 0, "zone": {"far_m": 3.0}, "sensitivity": {"wave": 0.9}}
    config = override_config(load_config(path), options)
    assert (config.rotate, config.actions) == (0, ["wave", "draw-x"])
    assert config.create_zone() == Zone(2000, 3000, left_mm=-750)
    assert config.get_sensitivity_levels() == (0.25, {"wave": 0.9})


def test_saving_keeps_comments_and_unchanged_lines(path):
    config = override_config(load_config(path), {"rotate": 180, "osc": ["127.0.0.1:9001"]})
    save_config(config, path)
    expected = TEXT.replace("= 90\n", "= 180\n").replace('"127.0.0.1:9000"', '["127.0.0.1:9001"]')
    assert path.read_text(encoding="utf-8") == expected


def test_saved_values_round_trip_beside_existing_tables(path):
    options = {"present": True, "sensitivity": {"a.b": 0.1}, "presentation": {"title": 'A "B"\n'}}
    config = override_config(load_config(path), {**options, "source": str(path.parent / "sim")})
    for target_path in (path, path.parent / "other/new.toml"):
        save_config(config, target_path)
        assert load_config(target_path) == config


def test_saving_does_not_replace_another_kind_of_file(path):
    path.write_text("[project]\nname = 'mine'")
    with pytest.raises(DepthactError, match="not replaced"):
        save_config(Config(), path)
    assert path.read_text() == "[project]\nname = 'mine'"


def test_camera_name_is_case_insensitive_unless_such_a_path_exists(path):
    path.write_text("source = 'Kinect'")
    assert load_config(path).source == "kinect"
    (path.parent / "Kinect").mkdir()
    assert load_config(path).source == str(path.parent / "Kinect")


def test_source_option_may_be_a_file_name_that_is_not_utf8():
    config = override_config(Config(source="s\udce9ance.mkv"), {"seconds": float("inf")})
    assert config.source == "s\udce9ance.mkv"
