"""Opening and closing a session's sources in the background."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from ...devices.source import Source
from .scheduling import BackgroundTasks, CommandQueue
from .state import Notice, SourceRequest


class SourceController:
    """Owns the open source. A newer request supersedes `pending_request`.

    `on_attach` and `on_detach` run on the analysis thread, when a source becomes and ceases to be
    the current one.
    """

    def __init__(
        self,
        commands: CommandQueue,
        tasks: BackgroundTasks,
        open_source: Callable[[SourceRequest], Source],
        notify: Callable[[Notice], None],
        on_attach: Callable[[SourceRequest, Source], None],
        on_detach: Callable[[], None],
    ) -> None:
        self.source: Source | None = None
        self.request: SourceRequest | None = None
        self.pending_request: SourceRequest | None = None
        self._commands, self._tasks, self._open_source = commands, tasks, open_source
        self._notify, self._on_attach, self._on_detach = notify, on_attach, on_detach
        self._camera_lock, self._cleanup_lock = threading.Lock(), threading.Lock()
        self._detached_sources: dict[Source, SourceRequest] = {}

    def open(self, request: SourceRequest) -> None:
        """Switch source, and return at once. If opening fails, the current source continues."""
        # Requests are compared by identity, so the copy makes a repeated request a new one.
        self._commands.submit(lambda: self._start_opening(replace(request)))

    def close(self) -> None:
        """Close the current source, and any pending source as soon as it has opened."""
        self.pending_request = None
        self._close_detached_sources()
        if self.source is not None:
            self.source.close()

    def _start_opening(self, request: SourceRequest) -> None:
        if request.is_camera and self.request and self.request.spec == request.spec:
            self._detach_source()  # a camera must be released before it is opened again
        self.pending_request = request
        self._tasks.submit(lambda: self._open_in_background(request))

    def _open_in_background(self, request: SourceRequest) -> None:
        result: Source | Notice
        with self._camera_lock if request.is_camera else nullcontext():
            self._close_detached_sources()
            if self.pending_request is not request:
                return
            try:
                result = self._open_source(request)
                self._detached_sources[result] = request
            except Exception as error:
                result = Notice.from_error(error, request)
        self._close_detached_sources()
        self._commands.submit(lambda: self._finish_opening(request, result))

    def _finish_opening(self, request: SourceRequest, result: Source | Notice) -> None:
        if self.pending_request is not request:
            return
        if isinstance(result, Notice):
            self.pending_request = None
            self._notify(result)
            return
        del self._detached_sources[result]
        self.pending_request = None
        self._detach_source()
        self.request, self.source = request, result
        self._on_attach(request, result)

    def _detach_source(self) -> None:
        request, source = self.request, self.source
        self.request = self.source = None
        self._on_detach()
        if request and source:
            self._detached_sources[source] = request
            self._tasks.submit(self._close_detached_sources)

    def _close_detached_sources(self) -> None:
        """Close every source that is neither current nor pending."""
        with self._cleanup_lock:
            for source, request in self._detached_sources.copy().items():
                if request is self.pending_request:
                    continue
                if self._detached_sources.pop(source, None) is not None:
                    source.close()
