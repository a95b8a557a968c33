"""Metrics that compare the events of untrimmed streams with the ground truth."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...core.events import Event, Span, intervals_match


@dataclass
class EventMetrics:
    """Totals over any number of streams. Each ground-truth action matches at most one event."""

    action_count: int = 0
    event_count: int = 0
    edit_count: int = 0
    seconds: float = 0.0
    delays: list[float] = field(default_factory=list)

    def add_stream(
        self, ground_truth: Sequence[Span], events: Sequence[Event], seconds: float
    ) -> None:
        ground_truth = sorted(ground_truth, key=lambda span: span.start)
        unmatched = list(ground_truth)
        for event in events:
            for span in unmatched:
                if span.label == event.label and intervals_match(span, event):
                    unmatched.remove(span)
                    self.delays.append(event.emitted - span.end)
                    break
        self.action_count += len(ground_truth)
        self.event_count += len(events)
        self.edit_count += compute_edit_distance(
            [s.label for s in ground_truth], [e.label for e in events]
        )
        self.seconds += seconds

    def get_metrics(self) -> dict[str, float | None]:
        """`delay` is the median in seconds, and `edit_distance` is per ground-truth action."""
        match_count = len(self.delays)
        return {
            "precision": match_count / self.event_count if self.event_count else None,
            "recall": match_count / self.action_count if self.action_count else None,
            "f1": 2 * match_count / max(self.event_count + self.action_count, 1),
            "false_events_per_minute": (self.event_count - match_count)
            * 60
            / max(self.seconds, 1e-3),
            "delay": statistics.median(self.delays) if match_count else None,
            "edit_distance": self.edit_count / self.action_count if self.action_count else None,
        }


def compute_edit_distance(a: Sequence[str], b: Sequence[str]) -> int:
    """Return the Levenshtein distance between the label sequences `a` and `b`."""
    costs = list(range(len(b) + 1))
    for i, left in enumerate(a, 1):
        diagonal, costs[0] = costs[0], i
        for j, right in enumerate(b, 1):
            best = min(costs[j] + 1, costs[j - 1] + 1, diagonal + (left != right))
            diagonal, costs[j] = costs[j], best
    return costs[-1]
