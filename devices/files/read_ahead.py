"""Decodes frames on background threads, while the caller analyses the earlier ones."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle, islice

from ...core.frame import Frame

Frames = Generator[Frame, None, None]

_PENDING_FRAMES_PER_READER = 3


def interleave_readers(readers: Sequence[Frames]) -> Frames:
    """Yield a frame of each reader in turn until one ends. Each reader runs on its own thread.

    A reader's exception is raised in place of its frame. Closing the result joins the threads.
    """
    with ExitStack() as stack:
        executors = []
        for reader in readers:
            stack.enter_context(closing(reader))
            executors.append(ThreadPoolExecutor(1, "depthact-decoder"))
            stack.callback(executors[-1].shutdown, cancel_futures=True)
        futures = (
            executor.submit(next, reader, None)
            for executor, reader in cycle(zip(executors, readers, strict=True))
        )
        pending = deque(islice(futures, _PENDING_FRAMES_PER_READER * len(readers)))
        while (frame := pending.popleft().result()) is not None:
            pending.append(next(futures))
            yield frame
