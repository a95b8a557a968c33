import json

import pytest
from pympi import Eaf

from depthact.app.gui.library.controller import LibraryController
from depthact.app.gui.library.import_dialogs import ChoiceDialog, ColumnMappingDialog
from depthact.app.library.library import Library
from tests.app.fakes import save_clip
from tests.app.library.fixtures import INITIAL_CLIPS, read_accepted_clips


def map_time_columns(user, unit):
    dialog = user.wait_for_dialog(ColumnMappingDialog)
    user.click_button("Import", dialog)
    assert "Choose the start time" in user.get_visible_text(dialog)
    dialog.column_boxes["start"].setCurrentText("3: anfang")
    dialog.column_boxes["end"].setCurrentText("3: anfang")
    user.click_button("Import", dialog)
    assert "assigned twice" in user.get_visible_text(dialog)
    dialog.column_boxes["end"].setCurrentText("4: schluss")
    dialog.unit_box.setCurrentText(unit)
    user.click_button("Import", dialog)
    user.wait_until(lambda: "Imported" in user.get_visible_text())


def test_unrecognised_time_columns_of_a_label_table_are_mapped(controller, user, library, tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("path,label,anfang,schluss\nb.mkv,clap,200,900\nb.mkv,wave,1000,1500\n")
    controller.import_export.import_labels(path)
    map_time_columns(user, "Milliseconds")
    assert read_accepted_clips(library)[2:] == [
        ("b.mkv", "Bob", "clap", 200, 900),
        ("b.mkv", "Bob", "wave", 1000, 1500),
    ]


def test_unrecognised_time_columns_of_a_manifest_are_mapped(controller, user, library, tmp_path):
    save_clip(tmp_path / "c.npy", 45)
    (tmp_path / "clips.csv").write_text("path,label,anfang,schluss\nc.npy,clap,0.2,0.9\n")
    controller.import_export.import_paths([tmp_path / "clips.csv"])
    map_time_columns(user, "Seconds")
    assert read_accepted_clips(library)[3:] == [("c.mkv", "", "clap", 200, 900)]


@pytest.mark.parametrize("button", ["Import", "Cancel"])
def test_eaf_tier_is_chosen_by_the_user(controller, user, library, tmp_path, button):
    document = Eaf()
    for tier, label in (("speech", "hello"), ("<b>gestures", "clap")):
        document.add_tier(tier)
        document.add_annotation(tier, 200, 900, label)
    document.to_file(tmp_path / "b.eaf")
    controller.import_export.import_labels(tmp_path / "b.eaf")
    dialog = user.wait_for_dialog(ChoiceDialog)
    items = dialog.choice_list.items
    assert [(item.text, item.note) for item in items] == [
        ("speech", "hello"),
        ("<b>gestures", "clap"),
    ]
    dialog.choice_list.setCurrentIndex(dialog.choice_list.model().index(1))
    user.click_button(button, dialog)
    user.wait_until(lambda: not controller.import_export.job_bar.is_running)
    expected = [("b.mkv", "Bob", "clap", 200, 900)] if button == "Import" else INITIAL_CLIPS[2:]
    assert read_accepted_clips(library)[2:] == expected


def test_overlaps_of_a_released_library_are_reported_and_trimmed(window, user, library):
    index_path = library.directory / "library.jsonl"
    header, first, second = map(json.loads, index_path.read_text().splitlines())
    first["marks"][0]["end_ms"] = 1200
    index_path.write_text("\n".join(map(json.dumps, (header, first, second))))
    window.preferences.library = library.directory
    LibraryController(window)
    assert "2 spans in this library overlap" in user.get_visible_text()
    user.click_button("Trim overlaps")
    wave, clap = Library(library.directory).contents.recordings["a.mkv"].accepted_annotations
    assert (wave.start_ms, clap.end_ms) == (200, 1500)
    assert 1000 <= wave.end_ms <= clap.start_ms <= 1200
