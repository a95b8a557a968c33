"""The `depthact recognize` command."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ... import app, core, devices
from ...core.errors import DepthactError
from ...core.events import Event
from ...devices.options import SourceOptionError, SourceOptions
from .. import api, outputs
from . import options as o
from .config_options import add_config_options
from .console import print_json, print_message
from .source_monitor import monitor_source

if TYPE_CHECKING:
    from ...core.engine import Engine
    from ...core.tracking.tracker import Tracker
    from ...devices.source import Source
    from ..installation.config import Config

CAMERA_RETRY_SECONDS = 3.0


@add_config_options("seconds", "realtime", "json")
def recognize(config: "Config", config_path: Path | None) -> None:
    """Print each action as it is recognised, without a window."""
    if config.source is None:
        origin = config_path or "a --config file"
        raise DepthactError(f"SOURCE is missing. Give it, or set `source` in {origin}.")
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        with core.precompilation.compile_tracker_concurrently():
            engine = _create_engine(config)
        log = sender = None
        if config.osc:
            sender = outputs.osc.sender.OscSender(config.osc, retry_lookup=config.wait_for_camera)
            stack.enter_context(sender)
        if config.log:
            log = stack.enter_context(app.installation.event_log.open_event_log(config))
        watchdog = app.installation.watchdog.Watchdog()

        def report_fault(message: str | None) -> None:
            if message:
                watchdog.report_progress()  # a restart would not bring a missing camera back
            if log:
                log.set_fault(message)

        def get_warning() -> str | None:
            return (sender and sender.error_message) or (log and log.error_message) or None

        options = replace(config.create_source_options(), colour=engine.config.needs_colour)
        source = stack.enter_context(_open_source(config.source, options, config, report_fault))
        monitor = stack.enter_context(
            monitor_source(
                source,
                config.seconds,
                stop_on_closed_stdout=True,
                get_warning=get_warning,
                on_poll=report_fault,
            )
        )
        pipeline = core.pipeline.Pipeline(engine)
        pipeline.tracker.zone = config.create_zone()
        stack.enter_context(_reset_background_on_signal(pipeline.tracker))
        frames = devices.pacing.read_frames(
            source, seconds=config.seconds, realtime=config.realtime, analysis_only=True
        )
        absence_monitor = devices.absence.AbsenceMonitor(source)
        for result in absence_monitor.monitor_results(pipeline.run(frames)):
            watchdog.report_progress()
            for analysis in result.analyses:
                if sender:
                    sender.send(engine.labels, analysis, result.tracking)
                if log:
                    log.add_analysis(analysis)
                for event in analysis.events:
                    if config.as_json:
                        print_json(outputs.csv_export.serialise_event(event))
                    else:
                        print(format_event(event, show_person=engine.max_people > 1), flush=True)
        if not monitor.is_stdout_closed and (message := absence_monitor.diagnose_absence()):
            print_message(message)


def format_event(event: Event, *, show_person: bool) -> str:
    text = f"{event.start:8.2f} to {event.end:.2f} s  {event.label} ({event.confidence:.0%})"
    if show_person:
        text += f"  person {event.person_id}"
    if event.repetition_count > 1:
        text += f"  repetition {event.repetition_count}"
    return text


def _create_engine(config: "Config") -> "Engine":
    model = api.load_model(config.model or o.DEFAULT_MODEL)
    config.check_labels(model.labels)
    return app.engine_setup.create_engine(
        model,
        sensitivity=api.Sensitivity(*config.get_sensitivity_levels()),
        max_people=config.max_people or 1,
        actions=config.actions,
    )


def _open_source(
    spec: str, options: SourceOptions, config: "Config", report_fault: Callable[[str | None], None]
) -> "Source":
    """With `wait_for_camera`, retry a camera until it opens or `seconds` have passed."""
    should_wait = config.wait_for_camera and spec in devices.cameras.DEVICE_TYPES
    start_time, last_message = time.monotonic(), ""
    while True:
        try:
            source = devices.factory.open_source(spec, options)
        except DepthactError as error:
            report_fault(str(error))
            elapsed_seconds = time.monotonic() - start_time
            is_overdue = config.seconds is not None and elapsed_seconds > config.seconds
            if not should_wait or is_overdue or isinstance(error, SourceOptionError):
                raise
            if str(error) != last_message:
                last_message = str(error)
                print_message(f"{last_message} Waiting for the camera.")
            time.sleep(CAMERA_RETRY_SECONDS)
        else:
            if last_message:
                print_message(f"{source.name} has connected.")
            report_fault(None)
            return source


@contextmanager
def _reset_background_on_signal(tracker: "Tracker") -> Iterator[None]:
    """Make SIGUSR1 do what the window's Reset Background does. Windows has no such signal."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            previous_handler = signal.signal(signal.SIGUSR1, lambda *_: tracker.reset_background())
            stack.callback(signal.signal, signal.SIGUSR1, previous_handler)
        yield
