"""One run of prompted takes: connects a sequencer to a stream of frames, and cleans up after it."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import cast

from psygnal import SignalInstance

from ....devices.sim import Simulator
from ....devices.source import Source
from ...session import Notice, Snapshot
from ..library import Library
from .planning import CapturePlan, Prompt
from .sequencer import TakeSequencer
from .simulated_performer import SimulatedPerformer
from .take_writer import TakeWriter


class CaptureRun:
    """Records `plan` from the frames of `source` that `frame_signal` emits, until stopped.

    If `source` is the simulator, its figure follows the prompts. `notify` may be called on any
    thread. `has_errors` is True once it has been given a problem.
    """

    def __init__(
        self,
        library: Library,
        source: Source,
        frame_signal: SignalInstance,
        plan: CapturePlan,
        *,
        colour: bool,
        notify: Callable[[Notice], None],
    ) -> None:
        self.has_errors = False
        self._source, self._notify = source, notify
        self._writer = TakeWriter(library, source, plan, colour=colour, notify=self._report_notice)
        self._sequencer = TakeSequencer(plan, self._writer, self._report_notice)
        self._cleanup = ExitStack()
        if source.simulated:
            self._attach_performer(cast(Simulator, source), library, plan)
        frame_signal.connect(self._sequencer.push)
        self._cleanup.callback(frame_signal.disconnect, self._sequencer.push)

    @property
    def prompt(self) -> Prompt:
        return self._sequencer.prompt

    @property
    def saved_files(self) -> list[str]:
        return self._writer.saved_files

    def should_stop(self, snapshot: Snapshot) -> bool:
        """Return whether the sequence is complete, or its source has ended or been replaced."""
        return self.prompt.phase == "done" or snapshot.source is not self._source or snapshot.ended

    def stop(self) -> None:
        """Stop recording. The takes so far are kept."""
        self._sequencer.stop()
        self._cleanup.close()

    def wait_until_saved(self) -> None:
        """After `stop`, block until every take is in the library."""
        self._writer.wait_until_saved()

    def _attach_performer(self, simulator: Simulator, library: Library, plan: CapturePlan) -> None:
        performer = SimulatedPerformer(simulator, library.contents.actions, library.contents.poses)
        self._sequencer.on_countdown = performer.perform_take
        self._cleanup.callback(performer.release)
        labels = {request.label for request in plan.requests}
        substitutions = [
            f"{motion} for “{label}”"
            for label, motion in performer.substitutions.items()
            if label in labels
        ]
        if substitutions:
            text = "The simulated figure has only its built-in motions, so it performs "
            self._notify(Notice(f"{text}{', '.join(substitutions)}.", "news"))

    def _report_notice(self, notice: Notice) -> None:
        self.has_errors |= notice.kind == "problem"
        self._notify(notice)
