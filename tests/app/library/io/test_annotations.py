import csv
import re
from datetime import datetime, timedelta
from xml.etree import ElementTree

import av
import pympi
import pytest

from depthact.app.library import bulk_edits
from depthact.app.library.io.annotations import export_csv, export_eaf, import_labels
from depthact.app.library.library import Library
from depthact.app.training_inputs import read_training_inputs
from depthact.core.errors import DepthactError
from tests.app.library.fixtures import INITIAL_CLIPS, create_editor, read_accepted_clips


@pytest.mark.parametrize("file_format", ["csv", "eaf"])
def test_exported_labels_import_unchanged(library, tmp_path, file_format):
    bulk_edits.rename_action(library, "clap", '=grüß,\uffff "<b>" & co')
    expected_clips, path = read_accepted_clips(library), tmp_path / f"out.{file_format}"
    (export_csv if file_format == "csv" else export_eaf)(library, path)
    editor = create_editor(library)
    editor.resize_annotation(editor.annotations[1], 900, 2000)
    bulk_edits.set_subject(library, library.contents.accepted_clips, "")
    if file_format == "csv":
        import_labels(library, [path])
        assert [e.label for e in read_training_inputs([path])] == [c[2] for c in expected_clips]
    else:
        import_labels(library, sorted(path.glob("*.eaf")))
    assert read_accepted_clips(library) == expected_clips


@pytest.mark.parametrize("file_format", ["csv", "eaf"])
def test_notes_are_exported_and_imported(library, tmp_path, file_format):
    note, editor = '=late, "left" <hand>', create_editor(library)
    editor.set_note(editor.annotations[1], note)
    if file_format == "csv":
        export_csv(library, path := tmp_path / "labels.csv")
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert [row["note"] for row in csv.DictReader(file)] == ["", f"'{note}", ""]
    else:
        export_eaf(library, tmp_path)
        document = pympi.Eaf(path := tmp_path / "a.eaf")
        assert document.get_annotation_data_for_tier("notes") == [(1000, 1500, note, "clap")]
    editor.set_note(editor.annotations[1], "")
    import_labels(library, [path])
    assert Library(library.directory).contents.recordings["a.mkv"].notes == ["", note]


def test_spreadsheet_times_are_snapped_to_frames(library, tmp_path):
    table = tmp_path / "labels.csv"
    table.write_bytes(
        "File;Action;Start;End\r\nC:\\x\\A.MKV;Wave;0,21;0:02,49\r\n".encode("utf-16")
    )
    assert import_labels(library, [table]) == 1
    assert read_accepted_clips(library) == [("a.mkv", "Ann", "wave", 200, 2500), INITIAL_CLIPS[2]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c,wave,0,1", "no recording for c, which line 3"),
        ("b,wave,200,600", "line 3.*outside b.mkv"),
        ("b,wave,1e308,", "line 3.*outside b.mkv"),
        ("b,x,1,1.01", "line 3.*long"),
        ("day 2/a,wave,1,2", "could both be"),
        ("a,wave,0.5,2", r"line 3: 'wave' overlaps 'jump' \(line 2\)"),
        ("a,jump,0.5,2", "overlaps"),
    ],
)
def test_one_invalid_row_changes_nothing(library, tmp_path, row, message):
    table = tmp_path / "labels.csv"
    table.write_text(f"path,label,start,end\nday 1/a,jump,0,1\n{row}")
    with pytest.raises(DepthactError, match=message):
        import_labels(library, [table])
    assert read_accepted_clips(library) == INITIAL_CLIPS


@pytest.mark.parametrize("link_tag", ["MEDIA_DESCRIPTOR", "LINKED_FILE_DESCRIPTOR"])
def test_eaf_media_offset_applies_even_to_a_converted_video(library, tmp_path, link_tag):
    export_eaf(library, tmp_path)
    tree = ElementTree.parse(tmp_path / "a.eaf")
    header = tree.find("HEADER")
    if link_tag == "MEDIA_DESCRIPTOR":
        header.remove(header.find("LINKED_FILE_DESCRIPTOR"))
    header.find("MEDIA_DESCRIPTOR").attrib = {"MEDIA_URL": "a_colour.mp4", "TIME_ORIGIN": "1000"}
    tree.find("TIER").set("TIER_ID", "Gestures")
    tree.write(path := tmp_path / ("a.eaf" if link_tag == "MEDIA_DESCRIPTOR" else "renamed.eaf"))
    import_labels(library, [path])
    assert [clip[3:] for clip in read_accepted_clips(library)[:2]] == [(1200, 1600), (2000, 2500)]


def test_eaf_export_links_a_playable_preview_by_unencoded_and_relative_urls(library, tmp_path):
    directory = tmp_path / "étude 1"
    export_eaf(Library(library.directory), directory)
    root = ElementTree.parse(directory / "a.eaf").getroot()
    assert [int(slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")] == [
        200,
        600,
        1000,
        1500,
    ]
    assert root.find("HEADER/MEDIA_DESCRIPTOR").attrib == {
        "MEDIA_URL": f"file:///{directory.as_posix().lstrip('/')}/a.mp4",
        "RELATIVE_MEDIA_URL": "./a.mp4",
        "MIME_TYPE": "video/mp4",
    }
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d", root.get("DATE"))
    assert datetime.fromisoformat(root.get("DATE")).utcoffset() == timedelta(0)
    with av.open(str(directory / "a.mp4")) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        times = [frame.time for frame in container.decode(video=0)]
    assert times == pytest.approx([index / 30 for index in range(90)])


def test_two_label_files_for_one_recording_are_refused(library, tmp_path):
    for name in ("a.txt", "a_labels.txt"):
        (tmp_path / name).write_text("0\t1\tjump")
    with pytest.raises(DepthactError, match=r"both label a\.mkv"):
        import_labels(library, sorted(tmp_path.glob("*.txt")))
