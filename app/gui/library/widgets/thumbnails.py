"""Clips' motion maps, computed in the background as their tiles are painted."""

import time
from itertools import islice

from PyQt6.QtCore import QFileInfo, QObject, pyqtSignal

from .....core.errors import DepthactError
from .....core.frame import Image
from .... import library as library_package
from ....library.library import Library
from ....library.schema import ClipRef
from ....session import Notice
from ..context import LibraryContext

_MAX_CACHED_COUNT = 1500  # Several screens of tiles, in about 10 MB.
_BATCH_SECONDS = 0.1
_FILE_MISSING = "file missing"

CacheKey = tuple[str, tuple[int, int] | None]  # The file, and the span's start and end.
Thumbnail = Image | str  # The motion map, or placeholder text.


class ThumbnailCache(QObject):
    """Views repaint on `loaded`, and so request the thumbnails that are still visible again."""

    loaded = pyqtSignal()

    def __init__(self, context: LibraryContext) -> None:
        super().__init__(context)
        self._context = context
        self._cache: dict[CacheKey, Thumbnail] = {}
        self._requested: dict[CacheKey, ClipRef] = {}
        self._is_loading = False
        context.opened.connect(self.clear)

    def get_thumbnail(self, clip: ClipRef) -> Thumbnail:
        """Return the cached thumbnail, or request it and return placeholder text."""
        key = (
            clip.file,
            (clip.annotation.start_ms, clip.annotation.end_ms) if clip.annotation else None,
        )
        thumbnail = self._cache.get(key)
        if thumbnail is _FILE_MISSING:
            path = self._context.library.get_recording_path(clip.file)
            thumbnail = None if QFileInfo(str(path)).exists() else thumbnail
        if thumbnail is not None:
            return thumbnail
        self._requested[key] = clip
        if not self._is_loading:
            self._is_loading = True
            # The call is queued, so that the other tiles of this repaint join the batch.
            self._context.bridge.call_on_gui_thread(self._start_batch)
        return "…"

    def clear(self) -> None:
        self._cache, self._requested = {}, {}

    def _start_batch(self) -> None:
        library, cache, requested = self._context.library, self._cache, self._requested.copy()

        def store_batch(thumbnails: dict[CacheKey, Thumbnail]) -> None:
            cache.update(thumbnails)
            for key in list(islice(cache, max(len(cache) - _MAX_CACHED_COUNT, 0))):
                del cache[key]
            self._requested, self._is_loading = {}, False
            self.loaded.emit()

        self._context.bridge.run_in_background(lambda: _load_batch(library, requested), store_batch)


def _load_batch(library: Library, requested: dict[CacheKey, ClipRef]) -> dict[CacheKey, Thumbnail]:
    """Load the `requested` thumbnails in order, until _BATCH_SECONDS have passed."""
    thumbnails: dict[CacheKey, Thumbnail] = {}
    deadline = time.monotonic() + _BATCH_SECONDS
    for key, clip in requested.items():
        try:
            thumbnails[key] = library_package.cache.get_thumbnail(library, clip)
        except DepthactError:
            file_exists = library.get_recording_path(clip.file).exists()
            thumbnails[key] = "no preview" if file_exists else _FILE_MISSING
        except Exception as error:  # One failure must not stop the other tiles from loading.
            thumbnails[key] = Notice.from_error(error).text
        if time.monotonic() > deadline:
            break
    return thumbnails
