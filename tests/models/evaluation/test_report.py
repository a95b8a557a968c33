import csv
from html.parser import HTMLParser
from pathlib import Path

import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from depthact.core.errors import DepthactError
from depthact.core.events import Event, Span
from depthact.models.data.examples import Example
from depthact.models.evaluation.evaluator import ClipPrediction, Evaluation
from depthact.models.evaluation.report import check_report_directory, write_report
from depthact.models.recipes import get_recipe

MARKUP = '<img src="x">&é'
TRUE_LABELS = ["wave", "wave", "wave", MARKUP, MARKUP, "=bow"]
PREDICTED_LABELS = ["wave", "wave", MARKUP, MARKUP, "kick", "wave"]


class PageParser(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def evaluation():
    predictions = [
        ClipPrediction(
            Example(Path(f"take <{i}>.mkv"), true, f"<b>{i % 2}"), predicted, 0.5 + i / 10
        )
        for i, (true, predicted) in enumerate(zip(TRUE_LABELS, PREDICTED_LABELS, strict=True))
    ]
    return Evaluation(get_recipe("motion"), "first-take", 0, predictions, notes=["A <i>note."])


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1:]


def test_tables_match_scikit_learn(evaluation, tmp_path):
    write_report(evaluation, tmp_path)
    labels = [MARKUP, "=bow", "kick", "wave"]
    matrix = read_table(tmp_path / "confusion.csv")
    assert [row[0] for row in matrix] == [MARKUP, "'=bow", "kick", "wave"]
    expected = confusion_matrix(TRUE_LABELS, PREDICTED_LABELS, labels=labels)
    assert [list(map(int, row[1:])) for row in matrix] == expected.tolist()
    scores = precision_recall_fscore_support(
        TRUE_LABELS, PREDICTED_LABELS, labels=labels, zero_division=0
    )
    for row, precision, recall, f1, _ in zip(
        read_table(tmp_path / "classes.csv"), *scores, strict=True
    ):
        assert [float(cell or 0) for cell in row[3:]] == pytest.approx([recall, precision, f1])
    subjects = [row[:3] for row in read_table(tmp_path / "subjects.csv")]
    assert subjects == [["<b>0", "3", "1"], ["<b>1", "3", "2"]]
    assert [row[6] for row in read_table(tmp_path / "clips.csv")] == PREDICTED_LABELS


def test_page_is_self_contained_and_escapes_text(evaluation, tmp_path):
    page = PageParser(write_report(evaluation, tmp_path / "new" / "report"))
    assert not page.tags & {"img", "b", "i", "script", "link"}
    assert not page.attributes & {"src", "href"}
    assert {MARKUP, "<b>1", "A <i>note.", "50.00% (3 of 6 clips)"} <= set(page.texts)
    clips = [text for text in page.texts if text.endswith(".mkv")]
    assert clips == ["take <5>.mkv", "take <4>.mkv", "take <2>.mkv"]
    assert "Event F1" not in page.texts


def test_page_shows_event_metrics(evaluation, tmp_path):
    evaluation.events.add_stream(
        [Span("wave", 1, 2), Span("wave", 4, 5)], [Event("wave", 1, 1, 2, 2.5)], 9
    )
    texts = PageParser(write_report(evaluation, tmp_path)).texts
    assert texts[texts.index("Event F1") + 1] == "0.667"


def test_only_a_previous_report_is_replaced(evaluation, tmp_path):
    check_report_directory(tmp_path / "report")
    write_report(evaluation, tmp_path / "report")
    check_report_directory(tmp_path / "report")
    (tmp_path / "clips.csv").write_text("path,label")
    with pytest.raises(DepthactError, match=r"clips\.csv exists"):
        check_report_directory(tmp_path)
    with pytest.raises(DepthactError, match="cannot be written"):
        check_report_directory(tmp_path / "clips.csv" / "below")
    (tmp_path / "report/clips.csv").write_text("path,label")
    with pytest.raises(DepthactError, match=r"clips\.csv exists"):
        check_report_directory(tmp_path / "report")


def test_page_embeds_the_maps_of_each_error(labelled, tmp_path):
    example = Example(labelled / "wave/s1/take.npy", "wave")
    predictions = [ClipPrediction(example, label, 0.5) for label in ("wave", "squat")]
    path = write_report(Evaluation(get_recipe("motion"), predictions=predictions), tmp_path)
    assert path.read_text(encoding="utf-8").count('src="data:image/png;base64,') == 1
    assert (tmp_path / "confusion.pdf").read_bytes().startswith(b"%PDF")
