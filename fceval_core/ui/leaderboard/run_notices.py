"""What the leaderboard must say before its figures, and beside them."""

from collections.abc import Sequence
from dataclasses import replace

from fceval_core.analysis import remarks
from fceval_core.analysis.remarks import Remark
from fceval_core.reports.views.markup import View
from fceval_core.reports.views.remarks import notices
from fceval_core.ui.leaderboard.ranking import Standing, view_of
from fceval_core.ui.shell import frame, text

_MOST_RUNS_NAMED = 3  # the table has the counts of all


def _draw(said: Sequence[Remark], standings: Sequence[Standing]) -> None:
    def address(view: View) -> str:
        return frame.address("review", **view_of(str(view["of"]), standings), show=view["show"])

    text.draw(notices(said, address))


def critical(standings: Sequence[Standing]) -> None:
    said = [remark for each in standings for remark in remarks.on_critical(each.run, each.name, each.marks)]
    if len(said) > 1:
        said = [replace(remark, details=()) for remark in said]
    if len(said) > _MOST_RUNS_NAMED + 1:
        more = f"{len(said) - _MOST_RUNS_NAMED} more runs have critical failures, which the table counts."
        said[_MOST_RUNS_NAMED:] = [Remark(kind="error", text=more)]
    _draw(said, standings)


def common_rules(standings: Sequence[Standing]) -> None:
    _draw(remarks.on_common_rules([each.run for each in standings], [each.name for each in standings]), standings)


def beside_the_rates(standings: Sequence[Standing]) -> None:
    said = [remark for each in standings for remark in remarks.beside_the_rate(each.run, each.name, each.marks)]
    _draw(said, standings)
    for remark in remarks.on_agreement([each.run for each in standings]):
        text.caption(remark.text, " ", frame.link("Check the judge", "judge", judge=remark.judge))
