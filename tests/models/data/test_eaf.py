import pytest

from depthact.core.errors import DepthactError
from depthact.models.data.eaf import read_eaf
from depthact.models.data.label_records import TierSelectionError

EXPECTED_SPANS = [("wave", 2.0, 3.7), ("clap", 7.5, 9.2)]
TIME_SLOTS = "".join(
    f'<TIME_SLOT TIME_SLOT_ID="ts{number}" TIME_VALUE="{time_ms}"/>'
    for number, time_ms in enumerate((2000, "3700.0", 7500, 9200), 1)
)


def format_aligned(annotation_id, start_slot, end_slot, label):
    attributes = f'TIME_SLOT_REF1="ts{start_slot}" TIME_SLOT_REF2="ts{end_slot}"'
    return format_annotation("ALIGNABLE_ANNOTATION", annotation_id, attributes, label)


def format_reference(annotation_id, parent_id, label):
    return format_annotation(
        "REF_ANNOTATION", annotation_id, f'ANNOTATION_REF="{parent_id}"', label
    )


def format_annotation(tag, annotation_id, attributes, label):
    return (
        f'<ANNOTATION><{tag} ANNOTATION_ID="{annotation_id}" {attributes}>'
        f"<ANNOTATION_VALUE>{label}</ANNOTATION_VALUE></{tag}></ANNOTATION>"
    )


ALIGNED = format_aligned("a1", 1, 2, "wave") + format_aligned("a2", 3, 4, "clap")


@pytest.fixture
def read_spans(tmp_path):
    def read_spans(preferred_tiers=(), **annotations_by_tier):
        tiers = "".join(
            f'<TIER TIER_ID="{n}">{xml}</TIER>' for n, xml in annotations_by_tier.items()
        )
        (tmp_path / "s.eaf").write_text(
            f"<ANNOTATION_DOCUMENT><LICENSE>CC0</LICENSE><HEADER/><TIME_ORDER>{TIME_SLOTS}"
            f'<TIME_SLOT TIME_SLOT_ID="ts5"/></TIME_ORDER>{tiers}</ANNOTATION_DOCUMENT>'
        )
        records = read_eaf(tmp_path / "s.eaf", preferred_tiers).records
        return [(record.label, record.start, record.end) for record in records]

    return read_spans


def test_blank_annotations_and_tiers_are_skipped(read_spans):
    blank = format_aligned("a3", 2, 5, " ")
    assert read_spans(gestures=ALIGNED + blank, notes=blank) == EXPECTED_SPANS


def test_nested_symbolic_tiers_inherit_their_ancestors_times(read_spans):
    assert (
        read_spans(
            phrases=format_aligned("a1", 1, 2, "") + format_aligned("a2", 3, 4, "x"),
            hand=format_reference("a3", "a1", "left") + format_reference("a4", "a2", "both"),
            actions=format_reference("a5", "a3", "wave") + format_reference("a6", "a4", "clap"),
        )
        == EXPECTED_SPANS
    )


def test_several_tiers_need_a_choice(read_spans):
    tiers = {"gestures": ALIGNED, "notes": format_aligned("a3", 1, 2, "fast")}
    with pytest.raises(TierSelectionError) as error:
        read_spans(**tiers)
    assert error.value.tiers == {"gestures": ["wave", "clap"], "notes": ["fast"]}
    assert read_spans(["absent", "gestures"], **tiers) == EXPECTED_SPANS


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        (format_reference("a3", "a1", "x") + format_reference("a4", "a1", "y"), "subdivision"),
        (format_aligned("a3", 1, 5, "x"), "time slot ts5 has no time"),
        (format_reference("a3", "a3", "x"), "parent a3 has no times"),
    ],
)
def test_annotation_without_its_own_times_is_named_in_the_error(read_spans, annotations, message):
    with pytest.raises(DepthactError, match=rf"annotation a3 \('x'\): .*{message}"):
        read_spans(phrases=ALIGNED, actions=annotations)


@pytest.mark.parametrize("text", ["<ANNOTATION", "<html/>"])
def test_other_content_is_refused(tmp_path, text):
    (tmp_path / "s.eaf").write_text(text)
    with pytest.raises(DepthactError, match=r"s\.eaf"):
        read_eaf(tmp_path / "s.eaf")
