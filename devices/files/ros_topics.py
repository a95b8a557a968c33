"""Reading the topics of a ROS 1 bag, a ROS 2 bag or an MCAP file through `rosbags`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.typesys import Stores, get_typestore

from .base import DamagedFileError

_MAX_SKIPPED_MESSAGES = 8  # beyond this, seeking is faster than reading on


class Bag:
    """An open bag. `message_types` maps each non-empty topic to its type, in name order."""

    def __init__(self, reader: AnyReader):
        self._reader = reader
        connections = sorted(reader.connections, key=lambda connection: connection.topic)
        self.message_types = {c.topic: c.msgtype for c in connections if c.msgcount}

    def find_topics(self, pattern: str) -> list[str]:
        return [topic for topic in self.message_types if re.fullmatch(pattern, topic)]

    def iter_serialised(
        self, topic: str, start_ns: int | None = None
    ) -> Iterator[tuple[int, bytes]]:
        """Yield (time of recording in nanoseconds, data), from `start_ns` on."""
        connections = [c for c in self._reader.connections if c.topic == topic]
        return (
            (time_ns, data) for _, time_ns, data in self._reader.messages(connections, start_ns)
        )

    def deserialise_message(self, topic: str, data: bytes) -> Any:
        return self._reader.deserialize(data, self.message_types[topic])

    def iter_messages(self, topic: str) -> Iterator[tuple[int, Any]]:
        for time_ns, data in self.iter_serialised(topic):
            yield time_ns, self.deserialise_message(topic, data)

    def read_first_message(self, topic: str) -> Any:
        for _, message in self.iter_messages(topic):
            return message
        raise ValueError(f"the topic {topic} has no messages")


class MessageCursor:
    """Reads one topic by message index, holding one message at a time."""

    def __init__(self, bag: Bag, topic: str, record_times_ns: NDArray[np.int64]):
        self._bag, self._topic, self._record_times_ns = bag, topic, record_times_ns
        self._messages: Iterator[tuple[int, bytes]] | None = None
        self._index, self._data = -1, b""

    def read_message(self, index: int) -> Any:
        if self._messages is None or not 0 <= index - self._index <= _MAX_SKIPPED_MESSAGES:
            start_ns = int(self._record_times_ns[index])
            self._messages = self._bag.iter_serialised(self._topic, start_ns)
            # Several messages can share a time of recording.
            self._index = int(self._record_times_ns.searchsorted(start_ns)) - 1
        while self._index < index:
            if (entry := next(self._messages, None)) is None:
                raise ValueError(f"message {index} of {self._topic} is missing")
            self._index, self._data = self._index + 1, entry[1]
        return self._bag.deserialise_message(self._topic, self._data)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    # Older ROS 2 bags do not include their message definitions.
    typestore = None if path.suffix == ".bag" else get_typestore(Stores.ROS2_HUMBLE)
    try:
        reader = AnyReader([path], default_typestore=typestore)
        reader.open()
    except AnyReaderError as error:
        raise DamagedFileError(
            f"{path} is truncated or damaged ({' '.join(str(error).split())[:200]}). Copy it again "
            "or, if its recorder was killed, repair it with `rosbag reindex` (.bag), "
            "`mcap recover` (.mcap) or `sqlite3 FILE .recover` (.db3)."
        ) from error
    try:
        yield Bag(reader)
    finally:
        reader.close()
