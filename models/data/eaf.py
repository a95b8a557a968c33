"""Reading and writing ELAN annotation documents (.eaf, format 3.0)."""

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ...core.errors import DepthactError
from ...devices.atomic import write_atomically
from ...devices.files.base import translate_read_errors
from .csv_reader import read_label_file
from .label_records import DEFAULT_TIER, LabelRecord, select_tier
from .labels import normalize_label, sanitize_name

_SCHEMA_LOCATION_ATTRIBUTE = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
_SCHEMA_URL = "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
_LINGUISTIC_TYPE = "default-lt"
_NOTE_TIER = "notes"  # also the name of its linguistic type
_NOTE_CONSTRAINT = "Symbolic_Association"  # ELAN's type for one child per parent annotation


@dataclass(frozen=True)
class MediaLink:
    """A linked file. `path_texts` are its possible paths, and `origin_ms` is its time offset."""

    path_texts: list[str]
    origin_ms: float


@dataclass(frozen=True)
class EafDocument:
    """The spans of one tier on ELAN's timeline, and the files that they may describe.

    `links` ends with the document itself, which is usually named after its recording. Add the
    matching link's `origin_ms` to a span's times to get times in that recording.
    """

    links: list[MediaLink]
    records: list[LabelRecord]


def read_eaf(path: Path, preferred_tiers: Sequence[str] = ()) -> EafDocument:
    """Read the tier that `select_tier` chooses. Annotations without text are skipped.

    A dependent tier called `notes` supplies the notes of its parent's annotations.
    """
    with translate_read_errors(path):
        root = ElementTree.fromstring(read_label_file(path))
    header = root.find("HEADER")
    if root.tag != "ANNOTATION_DOCUMENT" or header is None:
        raise DepthactError(f"{path} is not an ELAN annotation document. Choose another file.")
    if (unit := header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
        raise DepthactError(f"{path} has times in {unit}. Save it in ELAN with milliseconds.")
    tiers = {tier.get("TIER_ID", ""): tier for tier in root.iterfind("TIER")}
    labels_by_tier = {
        name: labels
        for name, tier in tiers.items()
        if (labels := list(filter(None, map(_get_label, tier.iterfind("ANNOTATION/*")))))
    }
    tier = tiers[select_tier(path, labels_by_tier, preferred_tiers)]
    timeline, subject = _Timeline(root), sanitize_name(tier.get("PARTICIPANT", ""))
    notes = {
        annotation.get("ANNOTATION_REF"): sanitize_name(annotation.findtext("ANNOTATION_VALUE", ""))
        for annotation in root.iterfind(f"TIER[@TIER_ID='{_NOTE_TIER}']/ANNOTATION/REF_ANNOTATION")
    }
    records = []
    for annotation in tier.iterfind("ANNOTATION/*"):
        if label := _get_label(annotation):
            location = f"annotation {annotation.get('ANNOTATION_ID')} ({label!r})"
            try:
                start_ms, end_ms = timeline.get_span_ms(annotation)
            except ValueError as error:
                raise DepthactError(f"{path}, {location}: {error}") from None
            seconds = start_ms / 1000, end_ms / 1000
            note = notes.get(annotation.get("ANNOTATION_ID"), "")
            records.append(LabelRecord(path, location, path.name, label, subject, *seconds, note))
    return EafDocument(_read_links(path, header), records)


def write_eaf(
    path: Path,
    spans: Sequence[tuple[int, int, str, str]],
    subject: str,
    video: Path,
    recording: Path,
) -> None:
    """Write (start_ms, end_ms, label, note) `spans`. ELAN plays `video`, not `recording`."""
    date = datetime.now(UTC).isoformat(timespec="seconds")
    attributes = {_SCHEMA_LOCATION_ATTRIBUTE: _SCHEMA_URL, "FORMAT": "3.0", "VERSION": "3.0"}
    root = Element("ANNOTATION_DOCUMENT", attributes, AUTHOR="depthact", DATE=date)
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    SubElement(
        header, "MEDIA_DESCRIPTOR", _format_urls("MEDIA", video, path), MIME_TYPE="video/mp4"
    )
    link_urls = _format_urls("LINK", recording, path)
    SubElement(header, "LINKED_FILE_DESCRIPTOR", link_urls, MIME_TYPE="unknown")
    time_order = SubElement(root, "TIME_ORDER")
    tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF=_LINGUISTIC_TYPE, TIER_ID=DEFAULT_TIER)
    if subject := sanitize_name(subject):
        tier.set("PARTICIPANT", subject)
    for number, (start_ms, end_ms, label, _) in enumerate(spans, 1):
        annotation = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION")
        annotation.set("ANNOTATION_ID", f"a{number}")
        for attribute, time_ms in (("TIME_SLOT_REF1", start_ms), ("TIME_SLOT_REF2", end_ms)):
            slot_id = f"ts{len(time_order) + 1}"
            SubElement(time_order, "TIME_SLOT", TIME_SLOT_ID=slot_id, TIME_VALUE=str(time_ms))
            annotation.set(attribute, slot_id)
        SubElement(annotation, "ANNOTATION_VALUE").text = sanitize_name(label)
    notes = {f"a{number}": note for number, (*_, note) in enumerate(spans, 1) if note}
    if notes:
        _add_note_tier(root, notes, first_number=len(spans) + 1)
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(spans) + len(notes))
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_LINGUISTIC_TYPE, TIME_ALIGNABLE="true")
    if notes:
        note_type = {"LINGUISTIC_TYPE_ID": _NOTE_TIER, "CONSTRAINTS": _NOTE_CONSTRAINT}
        SubElement(root, "LINGUISTIC_TYPE", note_type, TIME_ALIGNABLE="false")
        SubElement(root, "CONSTRAINT", STEREOTYPE=_NOTE_CONSTRAINT, DESCRIPTION="1-1 association")
    ElementTree.indent(root)
    with write_atomically(path) as file:
        ElementTree.ElementTree(root).write(file, encoding="UTF-8", xml_declaration=True)


def _add_note_tier(root: Element, notes: Mapping[str, str], first_number: int) -> None:
    """`notes` is keyed by the parent annotation's ID. The notes' IDs start at `first_number`."""
    tier = SubElement(
        root, "TIER", LINGUISTIC_TYPE_REF=_NOTE_TIER, PARENT_REF=DEFAULT_TIER, TIER_ID=_NOTE_TIER
    )
    for number, (parent_id, note) in enumerate(notes.items(), first_number):
        attributes = {"ANNOTATION_ID": f"a{number}", "ANNOTATION_REF": parent_id}
        annotation = SubElement(SubElement(tier, "ANNOTATION"), "REF_ANNOTATION", attributes)
        SubElement(annotation, "ANNOTATION_VALUE").text = sanitize_name(note)


class _Timeline:
    """Resolves annotations to times, following references to parent annotations at any depth."""

    def __init__(self, root: Element) -> None:
        self._slots = {
            slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")
        }
        self._annotations = {
            annotation.get("ANNOTATION_ID"): (annotation, tier)
            for tier in root.iterfind("TIER")
            for annotation in tier.iterfind("ANNOTATION/*")
        }
        self._child_counts = Counter(
            (tier, annotation.get("ANNOTATION_REF"))
            for annotation, tier in self._annotations.values()
        )

    def get_span_ms(self, annotation: Element) -> tuple[float, float]:
        """Raise `ValueError` if the annotation has no times of its own or from a parent."""
        visited_ids = set()
        while parent_id := annotation.get("ANNOTATION_REF"):
            _, tier = self._annotations[annotation.get("ANNOTATION_ID")]
            if self._child_counts[tier, parent_id] > 1:
                raise ValueError(
                    "it is one part of a symbolic subdivision, so it has no times of its own. "
                    "Move the annotations to a time-aligned tier in ELAN."
                )
            if parent_id in visited_ids or parent_id not in self._annotations:
                raise ValueError(f"its parent {parent_id} has no times. Remove it in ELAN.")
            visited_ids.add(parent_id)
            annotation, _ = self._annotations[parent_id]
        start_ms, end_ms = (self._get_time_ms(annotation.get(f"TIME_SLOT_REF{n}")) for n in "12")
        return start_ms, end_ms

    def _get_time_ms(self, slot_id: str | None) -> float:
        if (value := self._slots.get(slot_id)) is None:
            raise ValueError(f"the time slot {slot_id} has no time. Align the annotation in ELAN.")
        return _parse_ms(value, f"the time slot {slot_id}")


def _get_label(annotation: Element) -> str:
    return normalize_label(sanitize_name(annotation.findtext("ANNOTATION_VALUE", "")))


def _parse_ms(value: str, description: str) -> float:
    with suppress(ValueError):
        if math.isfinite(time_ms := float(value)):
            return time_ms
    raise ValueError(f"{description} is {value!r}. Give a number of milliseconds.")


def _read_links(path: Path, header: Element) -> list[MediaLink]:
    """A file without an offset of its own is synchronous with the first media file."""
    links: list[MediaLink] = []
    linked_files: list[MediaLink] = []
    for tag, kind, destination in (
        ("MEDIA_DESCRIPTOR", "MEDIA", links),
        ("LINKED_FILE_DESCRIPTOR", "LINK", linked_files),
    ):
        default_origin_ms = links[0].origin_ms if links else 0.0
        for descriptor in header.iterfind(tag):
            try:
                origin = descriptor.get("TIME_ORIGIN")
                origin_ms = _parse_ms(origin, "TIME_ORIGIN") if origin else default_origin_ms
            except ValueError as error:
                raise DepthactError(f"{path}: {error}") from None
            urls = (descriptor.get(name) for name in (f"{kind}_URL", f"RELATIVE_{kind}_URL"))
            texts = [url.removeprefix("file://").removeprefix("file:") for url in urls if url]
            # ELAN does not percent-encode URLs, but other tools do.
            destination.append(
                MediaLink([*dict.fromkeys([*texts, *map(unquote, texts)])], origin_ms)
            )
    return [*linked_files, *links, MediaLink([path.name], links[0].origin_ms if links else 0.0)]


def _format_urls(kind: str, target: Path, document_path: Path) -> dict[str, str]:
    """Return the absolute and relative URL attributes, unencoded as ELAN requires."""
    absolute_path = target.absolute().as_posix()
    urls = {f"{kind}_URL": f"file:///{absolute_path.removeprefix('/')}"}
    with suppress(ValueError):  # there is no relative path to another Windows drive
        relative_path = Path(os.path.relpath(target, document_path.parent)).as_posix()
        prefix = "" if relative_path.startswith("../") else "./"
        urls[f"RELATIVE_{kind}_URL"] = prefix + relative_path
    return urls
