"""Selection of the primary person, and the order of the others."""

from .tracks import Track

_SWITCH_MARGIN_MM = 400.0
_SWITCH_DELAY_MS = 800  # for which another person must lead by the margin to become primary
_WALKING_MM_PER_S = 450.0
_MOTIONLESS_DELAY_MS = 4000
_MOTIONLESS_PENALTY_MM = 1500.0  # keeps a mannequin from outranking a person


class TargetSelector:
    """Keeps the nearest, most central person primary while other people pass."""

    def __init__(self) -> None:
        self.primary: Track | None = None
        self._is_pinned = False
        self._challenger: Track | None = None
        self._challenge_start_ms = 0

    def pin_track(self, track: Track) -> None:
        """Make `track` primary until it ends."""
        self.primary, self._is_pinned = track, True

    def rank_tracks(self, tracks: list[Track], time_ms: int) -> list[Track]:
        """Update `primary`, which may be occluded, and return `tracks` with it first."""
        if tracks == [self.primary]:
            self._challenger = None
            return tracks
        ranked = sorted(tracks, key=lambda track: _compute_rank_cost(track, time_ms))
        self._update_primary(ranked, time_ms)
        return sorted(ranked, key=lambda track: track is not self.primary)

    def _update_primary(self, ranked: list[Track], time_ms: int) -> None:
        visible = [track for track in ranked if track.seen_ms == time_ms]
        best, current = next(iter(visible), None), self.primary
        # A person who vanishes as the only other one appears has jumped, at a cut in a recording.
        is_cut = (
            current and len(visible) == 1 and current.seen_ms < time_ms == visible[0].created_ms
        )
        if current is None or current not in ranked or is_cut:
            self.primary, self._is_pinned, self._challenger = best, False, None
        elif (
            self._is_pinned
            or best is None
            or best.speed_mm_per_s > _WALKING_MM_PER_S
            or _compute_rank_cost(best, time_ms) + _SWITCH_MARGIN_MM
            > _compute_rank_cost(current, time_ms)
        ):
            self._challenger = None
        elif best is not self._challenger:
            self._challenger, self._challenge_start_ms = best, time_ms
        elif time_ms - self._challenge_start_ms >= _SWITCH_DELAY_MS:
            self.primary, self._challenger = best, None


def _compute_rank_cost(track: Track, time_ms: int) -> float:
    x_mm, _, z_mm = track.centre
    is_motionless = not track.has_moved and time_ms - track.created_ms > _MOTIONLESS_DELAY_MS
    return z_mm + abs(x_mm) + _MOTIONLESS_PENALTY_MM * is_motionless
