import pytest

from depthact.core.errors import DepthactError
from depthact.models.data import csv_reader
from depthact.models.data.manifest import read_manifest

CLEAN_MANIFEST = "path,label,subject,start,end\nclips/é 1.mkv,grüßen,1,0.5,62.25\nb.mkv,none,,,\n"


@pytest.fixture
def read_text(tmp_path):
    """Return a function that reads a manifest's text as (path, label, subject, start, end) rows."""
    (tmp_path / "clips").mkdir()
    for name in ("clips/é 1.mkv", "b.mkv", "c.mkv"):
        (tmp_path / name).touch()

    def read_text(text, encoding="utf-8", name="manifest.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return [
            (e.path.relative_to(tmp_path).as_posix(), e.label, e.subject, e.start, e.end)
            for e in read_manifest(tmp_path / name)
        ]

    return read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN_MANIFEST,
        CLEAN_MANIFEST.replace(",", ";").replace("0.5", "0,5").replace("62.25", "62,250"),
        CLEAN_MANIFEST.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN_MANIFEST.replace(",", " , ").replace("/", "\\").replace("62.25", "1:02.25"),
        f"My study,,\n\n{CLEAN_MANIFEST.replace('path,label', 'File Name,LABEL')},,,,\n# the end\n",
        "End (s),notes,Start (s),Participant,Action,path\n62.25 s,x,.5,1.0,grüßen,clips/é 1.mkv\n"
        "NA,,,n/a,None of these,b.mkv",
    ],
)
def test_spreadsheet_variants_give_the_same_examples(read_text, text, encoding):
    assert read_text(text, encoding) == [
        ("clips/é 1.mkv", "grüßen", "1", 0.5, 62.25),
        ("b.mkv", "none", "", None, None),
    ]


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [("gbk", ["左划", "鼓掌"]), ("cp949", ["왼쪽", "박수"]), ("cp1251", ["влево", "хлопок"])],
)
def test_windows_code_pages_are_decoded(read_text, encoding, labels):
    text = "path,label\r\nb.mkv,{}\r\nc.mkv,{}\r\n".format(*labels)
    assert [row[1] for row in read_text(text, encoding)] == labels


def test_labels_are_unescaped_and_share_one_spelling(read_text):
    rows = read_text("path,label\nb.mkv,'=Wave\nb.mkv,=wave\nc.mkv,'tis")
    assert [row[1] for row in rows] == ["=Wave", "=Wave", "'tis"]


def test_case_and_hyphens_do_not_make_a_second_action_or_subject(read_text):
    rows = read_text("path,label,subject\nb.mkv,side kick,P1\nb.mkv,Side-kick.,p1\nc.mkv,None.,P2")
    assert [row[1:3] for row in rows] == [("side kick", "P1")] * 2 + [("none", "P2")]


def test_hash_label_and_subject_na_are_kept_but_comments_are_not(read_text):
    rows = read_text("label,path,subject\n# 1,b.mkv,NA\n# a comment\n#2,c.mkv,Nan")
    assert [row[1:3] for row in rows] == [("# 1", "NA"), ("#2", "Nan")]
    assert len(read_text("path,label\n# b.mkv,wave\nc.mkv,clap")) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("audacity_b.txt", "2\t3.7\twave"),
        ("b.csv", "start,end,label\n2,3.7,wave"),
        ("manifest.csv", "video,start,end,label\nb.mp4,2,3.7,wave"),
    ],
)
def test_recording_is_found_by_the_name_of_its_label_file_or_video(read_text, name, text):
    assert read_text(text, name=name) == [("b.mkv", "wave", "", 2, 3.7)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no row of headings"),
        ("path,label\n", "no rows"),
        ("path,label,label\nb.mkv,a,b", "two columns"),
        ("path,label\n\nd.mkv,wave", "line 3: d.mkv does not exist"),
        ("path,label\nb.mkv,", "line 2: the label is empty"),
        ("path,label,start\nb.mkv,wave,1,5", "more cells than headings"),
        ("path,label,start\nb.mkv,wave,-1", "the start is '-1'"),
        ("path,label,start,end\nb.mkv,wave,n/a,9.2", "line 2: the start is 'n/a'"),
        ('path,label,start\nb.mkv,wave,"1,250"', "1.250 or 1250"),
        ("path,label,start_ms\nb.mkv,wave,2.000", "2.000 or 2000 ms"),
        ("path,label,start,end\nb.mkv,wave,2,1", "not after the start"),
        ('path,label,notes\nb.mkv,wave,"5 inch\nb.mkv,clap,\n', "line 2: a quote is opened"),
        ("path,label\nb.mkv,\u200b", "the label is empty"),
        ("path,start,label\nb.mkv,0,none\nb.mkv,2,wave", "line 3.*overlaps.*give each an end"),
        ("start,end,label\n2,3.7,wave", "exactly one depth recording named like manifest.csv"),
    ],
)
def test_error_names_the_cause(read_text, text, message):
    with pytest.raises(DepthactError, match=message):
        read_text(text)


def test_row_limit_is_enforced(read_text, monkeypatch):
    monkeypatch.setattr(csv_reader, "MAX_TABLE_ROWS", 2)
    assert len(read_text(CLEAN_MANIFEST)) == 2
    with pytest.raises(DepthactError, match="over 2 rows"):
        read_text(CLEAN_MANIFEST + "c.mkv,wave")
