"""What a search tells the lab about downloads: how much a trial may leave out, and which release comes next."""

from collections.abc import Sequence

from builder.model.trial import StandIn
from builder.search.lab import Lab, Need


class Downloads:
    def __init__(self, lab: Lab) -> None:
        self.stand_in = StandIn.NONE
        """The most that a trial may leave out of its environment. shortcuts.py decides it."""
        self.likely_answers: set[str] = set()
        """The releases that are likely to be recommended, so that a trial of their CPU build would save nothing."""
        self._lab = lab

    def stand_in_for(self, release: str) -> StandIn:
        return min(self.stand_in, StandIn.WITHOUT_CUDA) if release in self.likely_answers else self.stand_in

    def expect(self, releases: Sequence[str], need: Need = Need.LIKELY) -> None:
        """Has the lab fetch these releases while the next trial runs."""
        self._lab.expect({release: self.stand_in_for(release) for release in releases}, need)
