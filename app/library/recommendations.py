"""Recommendations of what to record or check next."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from ...models.data.labels import NO_ACTION
from .overlaps import find_overlapping_clips
from .schema import ClipRef, LibraryContents, format_count, format_label
from .training_report import TrainingReport

MIN_RECOMMENDED_TAKES = 3
_SIMILAR_ACTIONS_FRACTION = 0.15  # of two actions' takes, that are confused with each other
_MAX_DURATION_RATIO = 2.5  # of a take's duration to its action's median, or the inverse
_MAX_LISTED_ITEMS = 4


@dataclass(frozen=True)
class Recommendation:
    """Following it means recording `actions_to_record`, or else reviewing `clips`."""

    text: str
    actions_to_record: Sequence[str] = ()
    clips: Sequence[ClipRef] = ()


def build_recommendations(
    contents: LibraryContents, report: TrainingReport | None
) -> list[Recommendation]:
    """Return the recommendations, with the most important first."""
    if not contents.clip_counts.keys() - {NO_ACTION}:
        text = "Record a few takes of each action first."
        return [Recommendation(text, contents.actions or [""]), *_check_suggestions(contents)]
    current_clips = set(contents.accepted_clips)
    tested_clips = report.get_tested_clips() if report else []
    return [
        *_check_overlaps(contents),
        *_check_take_counts(contents),
        *_check_predictions([pair for pair in tested_clips if pair[0] in current_clips]),
        *_check_durations(contents),
        *_check_suggestions(contents),
        *_check_coverage(contents),
    ]


def _check_overlaps(contents: LibraryContents) -> Iterator[Recommendation]:
    if clips := find_overlapping_clips(contents):
        text = f"{len(clips):,} spans overlap, so some frames have two labels. Trim or remove them."
        yield Recommendation(text, clips=clips)


def _check_take_counts(contents: LibraryContents) -> Iterator[Recommendation]:
    counts = contents.clip_counts
    if actions := [name for name in contents.actions if counts[name] < MIN_RECOMMENDED_TAKES]:
        listed = ", ".join(f"“{name}” ({counts[name]})" for name in actions[:_MAX_LISTED_ITEMS])
        if len(actions) > _MAX_LISTED_ITEMS:
            listed += f" and {len(actions) - _MAX_LISTED_ITEMS} more"
        text = f"Too few takes of {listed}. Record at least {MIN_RECOMMENDED_TAKES} of each."
        yield Recommendation(text, actions)


def _check_predictions(tested_clips: Sequence[tuple[ClipRef, str]]) -> Iterator[Recommendation]:
    """Report pairs of actions that are often confused, and then the remaining errors."""
    take_counts = Counter(clip.label for clip, _ in tested_clips)
    errors = {clip: prediction for clip, prediction in tested_clips if clip.label != prediction}
    clips_by_pair = defaultdict(list)
    for clip, prediction in errors.items():
        clips_by_pair[frozenset((clip.label, prediction))].append(clip)
    labels = dict.fromkeys(name for clip in errors for name in (clip.label, errors[clip]))
    for first, second in combinations((label for label in labels if label != NO_ACTION), 2):
        clips = clips_by_pair.get(frozenset((first, second)), [])
        pair_take_count = take_counts[first] + take_counts[second]
        if len(clips) >= max(2, _SIMILAR_ACTIONS_FRACTION * pair_take_count):
            yield Recommendation(
                f"“{first}” and “{second}” are similar: {len(clips)} takes were confused. Make one "
                "of them more distinct, record more of both, or merge them.",
                clips=clips,
            )
            for clip in clips:
                del errors[clip]
    if len(errors) > _MAX_LISTED_ITEMS:
        text = f"{len(errors):,} takes were misclassified. Check their labels and boundaries."
        yield Recommendation(text, clips=list(errors))
        return
    for clip, prediction in errors.items():
        subject_text = f" by {clip.subject}" if clip.subject else ""
        yield Recommendation(
            f"A take of “{format_label(clip.label)}”{subject_text} was classified as "
            f"“{format_label(prediction)}”. It may be mislabelled.",
            clips=[clip],
        )


def _check_durations(contents: LibraryContents) -> Iterator[Recommendation]:
    durations_by_label: dict[str, dict[ClipRef, int]] = defaultdict(dict)
    for clip in contents.accepted_clips:
        if clip.annotation and clip.label != NO_ACTION:
            durations_by_label[clip.label][clip] = clip.annotation.duration_ms
    outliers = []
    for durations_ms in durations_by_label.values():
        median_ms = median(durations_ms.values())
        if len(durations_ms) >= MIN_RECOMMENDED_TAKES:
            outliers += [
                clip
                for clip, duration_ms in durations_ms.items()
                if not 1 / _MAX_DURATION_RATIO < duration_ms / median_ms < _MAX_DURATION_RATIO
            ]
    if outliers:
        yield Recommendation(
            f"Check the trimming of {format_count(len(outliers), 'take')}, much longer or shorter "
            "than others of the same action.",
            clips=outliers,
        )


def _check_suggestions(contents: LibraryContents) -> Iterator[Recommendation]:
    clips = [c for c in contents.clips if c.annotation and c.annotation.suggested and not c.trashed]
    if clips:
        text = (
            f"{format_count(len(clips), 'suggested span')} will not be trained on until accepted."
        )
        yield Recommendation(text, clips=clips)


def _check_coverage(contents: LibraryContents) -> Iterator[Recommendation]:
    if not contents.clip_counts[NO_ACTION]:
        text = "Record “none of these”, so that your everyday movements do not cause false events."
        yield Recommendation(text, [NO_ACTION])
    unnamed_clips = [clip for clip in contents.accepted_clips if not clip.subject]
    if 0 < len(unnamed_clips) < len(contents.accepted_clips):
        yield Recommendation(
            f"Set the subject of {format_count(len(unnamed_clips), 'clip')} in the Library tab. "
            "The model can be tested on unseen subjects only when every clip has a subject.",
            clips=unnamed_clips,
        )
    if len({clip.subject for clip in contents.accepted_clips}) == 1:
        text = "All takes are of one subject. If others will use the model, record one of them too."
        yield Recommendation(text, contents.actions)
