"""A culprit in words."""

from builder.model.environment import FRAMEWORK, LEGACY_KERAS
from builder.model.upstream import Change
from builder.model.wording import some_of
from builder.report import upstream
from builder.report.trials import summary
from builder.search.verdict import Culprit, Gap

MOST_NAMES = 6
_GAPS = {
    Gap.HIDDEN: "Those next to them were tried, and fail in other ways or cannot be installed.",
    Gap.UNTRIED: "What lies between the two was not all tried.",
}


def blame(culprit: Culprit) -> str:
    """Says which version fails and which does not. One that only meets the next failure is not said to train."""
    package = culprit.package
    does_well = "trains" if culprit.good_trains else "is free of this error"
    if culprit.bad is None:
        return f"{package} is missing: with {culprit.good} it {does_well}."
    if culprit.good is None:
        return f"{package} breaks it: it fails with {culprit.bad} and {does_well} without."
    return f"{package} breaks it: {culprit.good} {does_well}, {culprit.bad} fails."


def details(culprit: Culprit, change: Change | None, *, with_failure: bool) -> list[str]:
    lines = []
    if change:
        lines.append(f"{upstream.reason(change)}.")
        if dead_end := upstream.no_way_forward(change):
            lines.append(dead_end)
    if culprit.failure and with_failure:
        lines.append(summary(culprit.failure))
    library = _library_that_raised(culprit)
    if library and not (change and change.dependent):
        lines.append(f"The error is raised inside {library}.")
    if culprit.gap:
        lines.append(f"The change lies between the two versions. {_GAPS[culprit.gap]}")
    if culprit.alongside:
        names = some_of(culprit.alongside, most=MOST_NAMES)
        lines.append(f"These changed with it, and no trial told them apart from it: {names}.")
    return lines


def _library_that_raised(culprit: Culprit) -> str | None:
    """Names a third package in which the failure shows, since that is the one which has not kept up."""
    if not (culprit.failure and culprit.failure.in_import and culprit.failure.packages):
        return None
    innermost = culprit.failure.packages[0]
    return None if innermost in (culprit.package, *FRAMEWORK, LEGACY_KERAS) else innermost
