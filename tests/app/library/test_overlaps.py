import pytest

from depthact.app.library import bulk_edits
from depthact.app.library.library import Library
from depthact.app.library.overlaps import AnnotationOverlapError, find_overlapping_clips
from depthact.app.library.recommendations import build_recommendations
from depthact.app.library.schema import Annotation
from depthact.app.training_inputs import read_training_inputs
from tests.app.library.fixtures import INITIAL_CLIPS, create_editor, read_accepted_clips


def test_new_resized_and_accepted_spans_are_trimmed_to_unlabelled_frames(library):
    editor = create_editor(library)
    assert editor.add_annotation(400, 1200, "jump") == Annotation(633, 967, "jump")
    clap = editor.annotations[-1]
    assert editor.resize_annotation(clap, 0, 1600) == Annotation(1000, 1600, "clap")
    editor.replace_suggestions(
        [Annotation(1500, 2500, "bow", True), Annotation(2300, 2900, "x", True)]
    )
    editor.accept_all_suggestions()
    assert editor.annotations[-2:] == [Annotation(1633, 2500, "bow"), Annotation(2533, 2900, "x")]


@pytest.mark.parametrize("span_ms", [(200, 600), (1100, 1400), (700, 2500)])
def test_span_without_exactly_one_unlabelled_part_is_refused(library, span_ms):
    with pytest.raises(AnnotationOverlapError):
        create_editor(library).add_annotation(*span_ms, "jump")
    assert read_accepted_clips(library) == INITIAL_CLIPS


def test_restoring_a_span_onto_another_is_refused(library):
    editor = create_editor(library)
    editor.delete_annotation(editor.annotations[0])
    editor.add_annotation(100, 500, "jump")
    with pytest.raises(AnnotationOverlapError, match=r"“wave” from 0.2 to 0.6 s overlaps “jump”"):
        bulk_edits.restore_clips(library, [c for c in library.contents.clips if c.trashed])


def test_overlap_in_a_released_library_is_reported_and_can_be_trimmed(library):
    index_path = library.directory / "library.jsonl"
    index_path.write_text(index_path.read_text().replace('"end_ms":600', '"end_ms":1200'))
    library = Library(library.directory)
    clips = find_overlapping_clips(library.contents)
    assert [clip.label for clip in clips] == ["wave", "clap"]
    assert build_recommendations(library.contents, None)[0].clips == clips
    with pytest.warns(UserWarning, match="“clap” from 1 to 1.5 s overlaps “wave”"):
        read_training_inputs([library.directory])
    bulk_edits.rename_action(library, "wave", "hello")
    bulk_edits.trim_overlaps(library)
    spans = [clip[2:] for clip in read_accepted_clips(library)[:2]]
    assert spans == [("hello", 200, 1000), ("clap", 1000, 1500)]
