"""Edits that apply to many recordings: actions, subjects, and moves to and from the trash."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from ...models.data.labels import NO_ACTION, is_same_name
from .annotation_editor import has_valid_duration, validate_duration
from .library import Library
from .overlaps import find_overlapping_pairs, subtract_annotations
from .schema import Annotation, ClipRef, LibraryContents, Recording

# `allocate_recording_path` names a recorded take after the time.
_TAKE_NAME_PATTERN = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d(_\d+)?\.mkv")

_Selection = set[Annotation | None]  # None selects a recording that has no annotation
_RecordingEdit = Callable[[Recording, _Selection], Recording]


def add_actions(library: Library, typed_names: Iterable[str]) -> list[str]:
    """Declare the actions, and return their names in the library's spelling."""
    contents = library.contents
    names = []
    for typed_name in typed_names:
        names.append(contents.resolve_action_name(typed_name))
        contents = contents.with_actions(names[-1:])
    library.apply_edit("Add Action", lambda contents: contents.with_actions(names))
    return list(dict.fromkeys(names))


def rename_action(library: Library, old_name: str, typed_name: str) -> None:
    """Rename an action. If `typed_name` is another action, the two are merged into that one."""

    def edit_contents(contents: LibraryContents) -> LibraryContents:
        other_actions = tuple(name for name in contents.actions if name != old_name)
        new_name = LibraryContents(other_actions).resolve_action_name(typed_name)

        def rename_all(names: Iterable[str]) -> tuple[str, ...]:
            renamed = dict.fromkeys(new_name if name == old_name else name for name in names)
            return tuple(name for name in renamed if name != NO_ACTION)

        recordings = (
            recording.with_annotations(
                replace(annotation, label=new_name) if annotation.label == old_name else annotation
                for annotation in recording.annotations
            )
            for recording in contents.recordings.values()
            if any(annotation.label == old_name for annotation in recording.annotations)
        )
        is_merge = new_name in other_actions
        return replace(
            contents.with_recordings(recordings),
            declared_actions=rename_all([*contents.actions, old_name]),
            poses=rename_all(p for p in contents.poses if not (is_merge and p == old_name)),
        )

    library.apply_edit("Rename Action", edit_contents)


def remove_action(library: Library, name: str) -> None:
    """Move the action's spans to the trash. Their recordings stay in the library."""

    def edit_contents(contents: LibraryContents) -> LibraryContents:
        clips = [clip for clip in contents.accepted_clips if clip.label == name]
        return replace(
            _edit_selection(contents, clips, _trash_annotations),
            declared_actions=tuple(action for action in contents.actions if action != name),
            poses=tuple(pose for pose in contents.poses if pose != name),
        )

    library.apply_edit("Remove Action", edit_contents)


def set_action_is_pose(library: Library, name: str, is_pose: bool) -> None:
    def edit_contents(contents: LibraryContents) -> LibraryContents:
        poses = {*contents.poses, name} if is_pose else set(contents.poses) - {name}
        return replace(contents, poses=tuple(a for a in contents.actions if a in poses))

    library.apply_edit("Set Action Type", edit_contents)


def relabel_clips(library: Library, clips: Iterable[ClipRef], typed_name: str) -> None:
    """Set the label. Suggestions are accepted, and a recording without spans is labelled whole."""
    label = library.contents.resolve_action_name(typed_name)

    def relabel_selection(recording: Recording, selection: _Selection) -> Recording:
        spans = [a or Annotation(0, recording.last_ms, "") for a in selection]
        relabelled = [
            validate_duration(Annotation(a.start_ms, a.end_ms, label, note=a.note)) for a in spans
        ]
        unselected = [a for a in recording.annotations if a not in selection]
        return recording.with_annotations([*unselected, *relabelled])

    library.apply_edit(
        "Relabel",
        lambda contents: _edit_selection(contents.with_actions([label]), clips, relabel_selection),
    )


def set_subject(library: Library, clips: Iterable[ClipRef], typed_name: str) -> None:
    """Set the subject of each recording that holds one of `clips`."""
    subject = library.contents.resolve_subject_name(typed_name)
    _apply_to_clips(library, "Set Subject", clips, lambda r, _: replace(r, subject=subject))


def remove_subject(library: Library, subject: str) -> None:
    """Move every recording of `subject` to the trash, whether or not it is labelled."""

    def edit_contents(contents: LibraryContents) -> LibraryContents:
        return contents.with_recordings(
            replace(recording, trashed=True)
            for recording in contents.recordings.values()
            if is_same_name(recording.subject, subject)
        )

    library.apply_edit("Remove Subject", edit_contents)


def trash_clips(library: Library, clips: Iterable[ClipRef]) -> None:
    """Move `clips` to the trash.

    A recording goes with its last span only if it is a recorded take or that span covers all of
    it. Any other recording may hold actions that are not labelled yet.
    """

    def trash_selection(recording: Recording, selection: _Selection) -> Recording:
        is_take = not recording.source_path and _TAKE_NAME_PATTERN.fullmatch(recording.file)
        is_whole = any(a is None or a.duration_ms >= recording.last_ms for a in selection)
        if (is_take or is_whole) and selection.issuperset(recording.active_annotations):
            return replace(recording, trashed=True)
        return _trash_annotations(recording, selection)

    _apply_to_clips(library, "Remove", clips, trash_selection)


def restore_clips(library: Library, clips: Iterable[ClipRef]) -> None:
    """Restore `clips` and their recordings. A recording's other spans stay in the trash."""

    def restore_selection(recording: Recording, selection: _Selection) -> Recording:
        annotations = (
            replace(a, trashed=a not in selection and (a.trashed or recording.trashed))
            for a in recording.annotations
        )
        return replace(recording.with_annotations(annotations), trashed=False)

    _apply_to_clips(library, "Restore", clips, restore_selection)


def trim_overlaps(library: Library) -> None:
    """Give frames that have several labels to the shortest span, and trim the others.

    The original of each trimmed span is kept in the trash.
    """

    def trim_recording(recording: Recording) -> Recording:
        annotations = [a for a in recording.annotations if not a.is_accepted]
        for annotation in sorted(recording.accepted_annotations, key=lambda a: a.duration_ms):
            parts = subtract_annotations(annotation, annotations)
            if parts != [annotation]:
                parts = [*filter(has_valid_duration, parts), replace(annotation, trashed=True)]
            annotations += parts
        return recording.with_annotations(annotations)

    def edit_contents(contents: LibraryContents) -> LibraryContents:
        return contents.with_recordings(
            trim_recording(recording)
            for recording in contents.recordings.values()
            if any(find_overlapping_pairs(recording.active_annotations))
        )

    library.apply_edit("Trim Overlaps", edit_contents)


def _trash_annotations(recording: Recording, selection: _Selection) -> Recording:
    return recording.with_annotations(
        replace(annotation, trashed=annotation.trashed or annotation in selection)
        for annotation in recording.annotations
    )


def _apply_to_clips(
    library: Library, title: str, clips: Iterable[ClipRef], edit: _RecordingEdit
) -> None:
    library.apply_edit(title, lambda contents: _edit_selection(contents, clips, edit))


def _edit_selection(
    contents: LibraryContents, clips: Iterable[ClipRef], edit: _RecordingEdit
) -> LibraryContents:
    """Apply `edit` to each recording of `clips`, skipping clips that another window changed."""
    selections: dict[str, _Selection] = defaultdict(set)
    # Equal clips may differ in their note, so take the current ones.
    for clip in filter(set(clips).__contains__, contents.clips):
        selections[clip.file].add(clip.annotation)
    return contents.with_recordings(
        edit(contents.recordings[file], selection) for file, selection in selections.items()
    )
