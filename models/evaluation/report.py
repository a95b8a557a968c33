"""Writes an evaluation as a self-contained HTML page and as CSV files."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path
from statistics import fmean

from ... import models
from ...core.errors import DepthactError
from ...core.progress import ignore_progress
from ...devices.atomic import check_writable, write_atomically
from ...devices.files.base import translate_read_errors
from ...devices.files.paths import natural_sort_key
from ..data.csv_writer import write_csv
from ..executor import map_parallel
from .evaluator import ClipPrediction, Evaluation
from .map_images import encode_maps_uri

Row = Sequence[object]

PAGE_FILENAME = "index.html"
TABLE_FILENAMES = ("confusion.csv", "classes.csv", "subjects.csv", "clips.csv")
FIGURE_FILENAME = "confusion.pdf"
_HTML_PREFIX = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    '<meta name="generator" content="depthact">'
)
_MAX_MATRIX_LABELS = 100  # a larger matrix cannot be read, and its page is slow to open
_MAX_LISTED_ERRORS = 500
_MAX_ILLUSTRATED_ERRORS = 200  # each adds about 15 kB to the page
_CONFIDENCE_BINS = 5
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --correct: 46 140 110; --error: 214 84 64 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 66em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.7em } h2 { font-size: 1.15em; margin: 2.2em 0 .4em }
p { margin: .4em 0 } .note { border-left: 4px solid #d9a020; padding: .3em .8em }
.wide { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em 1.4em .25em 0; border-bottom: 1px solid var(--line); text-align: left }
td { overflow-wrap: anywhere } .number { text-align: right; white-space: nowrap }
.matrix { font-size: 13px } .matrix th { font-weight: normal; border: 0; white-space: nowrap }
.matrix tbody th { text-align: right; padding-right: .6em }
.matrix thead th { padding: 0 0 .5em; text-align: center; vertical-align: bottom }
.matrix thead span { writing-mode: vertical-rl; transform: rotate(180deg) }
.matrix td { min-width: 2.1em; padding: 0; text-align: center; border: 1px solid var(--line);
  print-color-adjust: exact }
figure { display: inline-block; width: 480px; max-width: 100%; margin: .6em 1em .6em 0;
  vertical-align: top; font-size: 13px; overflow-wrap: anywhere } figure img { width: 100% }
"""
_CLASS_HEADER = ("label", "clips", "correct", "recall", "precision", "f1")
_SUBJECT_HEADER = ("subject", "clips", "correct", "accuracy")
_CLIP_HEADER = ("path", "start", "end", "subject", "group", "label", "answer", "confidence")


def list_report_paths(directory: Path) -> list[Path]:
    return [directory / name for name in (PAGE_FILENAME, *TABLE_FILENAMES, FIGURE_FILENAME)]


def check_report_directory(directory: Path) -> None:
    """Raise if `directory` is unwritable, or if a report would replace a file of another kind."""
    paths = list_report_paths(directory)
    check_writable(paths[0])
    headers = (("label",), _CLASS_HEADER, _SUBJECT_HEADER, _CLIP_HEADER)
    prefixes = [
        _HTML_PREFIX.encode(),
        *(",".join(header).encode("utf-8-sig") for header in headers),
        b"%PDF",
    ]
    with translate_read_errors(directory):
        for path, prefix in zip(paths, prefixes, strict=True):
            is_report_file = (
                paths[0].is_file() and path.is_file() and path.read_bytes().startswith(prefix)
            )
            if is_report_file and path.name == FIGURE_FILENAME:
                is_report_file = models.explanation.figures.CREATOR.encode() in path.read_bytes()
            if path.exists() and not is_report_file:
                raise DepthactError(
                    f"{path} exists and is not part of a report. Choose another directory."
                )


def write_report(evaluation: Evaluation, directory: Path) -> Path:
    """Write the page, the CSV files and the matrix's figure, and return the page's path."""
    predictions = evaluation.predictions
    labels = sorted(
        {name for p in predictions for name in (p.example.label, p.label)}, key=_make_sort_key
    )
    pairs = Counter((prediction.example.label, prediction.label) for prediction in predictions)
    matrix = [[pairs[true, predicted] for predicted in labels] for true in labels]
    classes, subjects = _compute_class_rows(labels, matrix), _compute_subject_rows(predictions)
    recipe = evaluation.recipe
    title = f"{recipe.name} with {recipe.classifier_name}: {evaluation.accuracy:.2%}"
    parts = [
        _HTML_PREFIX,
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>",
        f"<h1>{escape(title)}</h1>",
        _render_table((), evaluation.describe_metrics()),
        *(f'<p class="note">{escape(note)}</p>' for note in evaluation.notes),
        _render_confusion_matrix(labels, matrix),
        "<h2>Per class</h2>" + _render_table(_CLASS_HEADER, classes),
        "<h2>Per subject</h2>" + _render_table(_SUBJECT_HEADER, subjects) if subjects else "",
        _render_reliability_table(predictions),
        _render_error_table(predictions),
        _render_error_maps(evaluation),
        "<h2>Parameters</h2>" + _render_table((), evaluation.recipe.describe_parameters()),
        "</body></html>\n",
    ]
    with write_atomically(directory / PAGE_FILENAME) as file:
        file.write("\n".join(parts).encode(errors="replace"))
    matrix_rows = [[label, *counts] for label, counts in zip(labels, matrix, strict=True)]
    headers = ("label", *labels), _CLASS_HEADER, _SUBJECT_HEADER, _CLIP_HEADER
    bodies: list[Sequence[Row]] = [
        matrix_rows,
        classes,
        subjects,
        list(map(_to_clip_row, predictions)),
    ]
    for name, header, rows in zip(TABLE_FILENAMES, headers, bodies, strict=True):
        write_csv(directory / name, header, rows)
    models.explanation.figures.write_confusion_figure(
        directory / FIGURE_FILENAME, labels, matrix, title
    )
    return directory / PAGE_FILENAME


def _make_sort_key(name: str) -> tuple[list[str], str]:
    return natural_sort_key(name), name


def _compute_class_rows(labels: Sequence[str], matrix: Sequence[Sequence[int]]) -> list[Row]:
    rows: list[Row] = []
    for index, label in enumerate(labels):
        correct_count, clip_count = matrix[index][index], sum(matrix[index])
        predicted_count = sum(row[index] for row in matrix)
        recall = correct_count / clip_count if clip_count else None
        precision = correct_count / predicted_count if predicted_count else None
        f1 = 2 * correct_count / (clip_count + predicted_count)
        rows.append((label, clip_count, correct_count, recall, precision, f1))
    return rows


def _group_predictions(
    predictions: Iterable[ClipPrediction], key: Callable[[ClipPrediction], str]
) -> dict[str, list[ClipPrediction]]:
    groups: dict[str, list[ClipPrediction]] = {}
    for prediction in predictions:
        groups.setdefault(key(prediction), []).append(prediction)
    return {name: groups[name] for name in sorted(groups, key=_make_sort_key)}


def _compute_subject_rows(predictions: Sequence[ClipPrediction]) -> list[Row]:
    people = _group_predictions(
        (p for p in predictions if p.example.subject), lambda p: p.example.subject_key
    )
    return [
        (subject, len(group), sum(p.correct for p in group), fmean(p.correct for p in group))
        for subject, group in people.items()
    ]


def _to_clip_row(prediction: ClipPrediction) -> Row:
    example = prediction.example
    location = example.path, example.start, example.end, example.subject, prediction.group
    return *location, example.label, prediction.label, round(prediction.confidence, 4)


def _render_confusion_matrix(labels: Sequence[str], matrix: Sequence[Sequence[int]]) -> str:
    heading = "<h2>Confusion matrix</h2>"
    if len(labels) > _MAX_MATRIX_LABELS:
        return f"{heading}<p>With {len(labels)} actions, it is only in confusion.csv.</p>"
    names = [escape(label) for label in labels]
    lines = []
    for true, counts in zip(names, matrix, strict=True):
        cells = [
            _render_matrix_cell(true, predicted, count, sum(counts))
            for predicted, count in zip(names, counts, strict=True)
        ]
        lines.append(f'<tr><th scope="row">{true}</th>{"".join(cells)}</tr>')
    head = "".join(f'<th scope="col"><span>{name}</span></th>' for name in names)
    return (
        f"{heading}<p>Rows are the true actions, and columns are the predictions.</p>"
        f'<div class="wide"><table class="matrix"><thead><tr><th></th>{head}</tr></thead>'
        f"<tbody>{''.join(lines)}</tbody></table></div>"
    )


def _render_matrix_cell(true: str, predicted: str, count: int, row_total: int) -> str:
    if not count:
        return "<td></td>"
    colour = "correct" if predicted == true else "error"
    style = f"background: rgb(var(--{colour}) / {0.2 + 0.6 * count / row_total:.2f})"
    return f'<td title="{true} predicted as {predicted}" style="{style}">{count}</td>'


def _render_reliability_table(predictions: Sequence[ClipPrediction]) -> str:
    def format_bin(prediction: ClipPrediction) -> str:
        index = min(int(prediction.confidence * _CONFIDENCE_BINS), _CONFIDENCE_BINS - 1)
        return f"{index / _CONFIDENCE_BINS:.0%} to {(index + 1) / _CONFIDENCE_BINS:.0%}"

    rows = [
        (name, len(group), fmean(p.confidence for p in group), fmean(p.correct for p in group))
        for name, group in _group_predictions(predictions, format_bin).items()
    ]
    return (
        "<h2>Confidence</h2><p>For calibrated confidences, each bin's mean is near its accuracy."
        "</p>" + _render_table(("confidence", "clips", "mean", "accuracy"), rows)
    )


def _list_errors(predictions: Sequence[ClipPrediction]) -> list[ClipPrediction]:
    return sorted((p for p in predictions if not p.correct), key=lambda p: -p.confidence)


def _render_error_maps(evaluation: Evaluation) -> str:
    errors = _list_errors(evaluation.predictions)[:_MAX_ILLUSTRATED_ERRORS]
    examples, shared_arguments = [error.example for error in errors], (evaluation.recipe,)
    uris = list(map_parallel(encode_maps_uri, examples, shared_arguments, "Maps", ignore_progress))
    figures = [
        f'<figure><img alt="Motion maps" src="{uri}"><figcaption>'
        + escape(f"{error.example.label}, predicted as {error.label}: {error.example}")
        + "</figcaption></figure>"
        for error, uri in zip(errors, uris, strict=True)
        if uri
    ]
    heading = (
        "<h2>Maps of misclassified clips</h2><p>Each image shows the depth motion maps from the "
        "front, side and top, and then the DMHI. Brighter pixels moved more.</p>"
    )
    return heading + "\n".join(figures) if figures else ""


def _render_error_table(predictions: Sequence[ClipPrediction]) -> str:
    heading = "<h2>Misclassified clips</h2>"
    if not (errors := _list_errors(predictions)):
        return f"{heading}<p>There are none.</p>"
    rows = [
        (
            f"{p.example} ({p.group})" if p.group else str(p.example),
            p.example.label,
            p.label,
            p.confidence,
        )
        for p in errors[:_MAX_LISTED_ERRORS]
    ]
    shown = f"{len(rows)} of {len(errors)}" if len(rows) < len(errors) else f"All {len(errors)}"
    text = f"<p>{shown}, sorted by descending confidence. clips.csv lists every prediction.</p>"
    return heading + text + _render_table(("clip", "label", "prediction", "confidence"), rows)


def _render_table(header: Sequence[str], rows: Iterable[Row]) -> str:
    """Return an HTML table. Floats are fractions, and are displayed as percentages."""

    def render_cell(tag: str, value: object, sample: object) -> str:
        text = f"{value:.1%}" if isinstance(value, float) else "" if value is None else str(value)
        kind = "" if isinstance(sample, str) else ' class="number"'
        return f"<{tag}{kind}>{escape(text)}</{tag}>"

    rows = list(rows)
    head = [
        render_cell("th", name.capitalize(), sample)
        for name, sample in zip(header, rows[0], strict=False)
    ]
    lines = [head, *([render_cell("td", value, value) for value in row] for row in rows)]
    body = "\n".join(f"<tr>{''.join(line)}</tr>" for line in lines if line)
    return f'<div class="wide"><table>{body}</table></div>'
