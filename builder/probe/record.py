"""Folding the events of a run into the few facts that envbuild needs, in bounded memory.

runtime/facts.py describes each fact, and reads it under the same name.
"""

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
        elif kind == "imported":
            self.facts["import_seconds"] = event.get("seconds")
        elif kind == "devices":
            self.facts["visible_gpus"] = event.get("visible")
        elif kind == "exception":
            self.facts["exception_chain"] = event.get("chain")
        elif kind == "snapshot":
            self.facts["snapshot"] = event.get("stacks")
        elif kind == "cut":
            self.facts["fit_was_cut"] = True
        elif kind == "stop":
            self.facts["stop_reason"] = event.get("why")
        elif kind in ("empty_batch", "loss"):
            self.facts[kind] = dict(event, step=self.facts["steps"])

    def _keep_time(self, seconds: float) -> None:
        """Keeps a sample of the step times that stays spread over the whole run."""
        times = self.facts["step_seconds"]
        if self._step_events % self._stride == 0:
            times.append(seconds)
        self._step_events += 1
        if len(times) > MOST_STEP_TIMES:
            del times[1::2]
            self._stride *= 2
