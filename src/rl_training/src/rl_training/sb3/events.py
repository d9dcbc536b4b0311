"""A training's log for TensorBoard."""

import time
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class EventLog(KVWriter):
    """Writes at once. The stock writer has a thread for that, which a full disk ends with a traceback."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time():.0f}"

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        values = [Summary.Value(tag=name, simple_value=float(value)) for name, value in key_values.items()]
        event = Event(wall_time=time.time(), step=step, summary=Summary(value=values))
        with self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())

    def close(self) -> None:
        """Nothing stays open."""
