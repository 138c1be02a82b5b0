"""Folding the events of a run into the few facts that envbuild needs, in bounded memory."""

from typing import Any, Dict

MOST_STEP_TIMES = 2000


class Record:
    def __init__(self) -> None:
        self.facts: Dict[str, Any] = {"steps": 0, "step_seconds": [], "checks": []}
        self._stride = 1
        self._step_events = 0

    def add(self, now: float, event: Dict[str, Any]) -> None:
        kind = event["event"]
        if kind == "step":
            self.facts.setdefault("first_step_seconds", now)
            self.facts["steps"] += event["count"]
            self._keep_time(event["seconds"])
        elif kind == "check":
            self.facts["checks"].append(event)
        elif kind == "fit":
            self.facts["infinite_data"] = event["infinite"]
        elif kind in ("imported", "devices", "empty_batch", "loss", "exception", "snapshot", "cut", "stop"):
            self.facts[kind] = dict(event, step=self.facts["steps"])

    def _keep_time(self, seconds: float) -> None:
        """A sample that stays spread over the whole run."""
        times = self.facts["step_seconds"]
        if self._step_events % self._stride == 0:
            times.append(seconds)
        self._step_events += 1
        if len(times) > MOST_STEP_TIMES:
            del times[1::2]
            self._stride *= 2
