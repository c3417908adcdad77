"""Labels, notes and corrections as pages and exports word them."""

from collections.abc import Sequence

from markupsafe import Markup

from fceval_core.reports import templating
from fceval_core.reviews.log import TITLES, Entry
from fceval_core.reviews.opinions import Opinion, disagree


def _in_words(*, title: str, name: str, note: str) -> str:
    signed = f"{title} ({name})" if name else title
    return f"{signed}: {note}" if note else signed


def entry_in_words(entry: Entry) -> str:
    title = "Note removed" if entry.action == "noted" and not entry.note else TITLES[entry.action]
    return _in_words(title=title, name=entry.reviewer, note=entry.note)


def opinions_in_words(opinions: Sequence[Opinion]) -> list[str]:
    unnamed = "no name" if len(opinions) > 1 else ""
    return [
        _in_words(
            title=TITLES[opinion.label.action if opinion.label else "noted"],
            name=opinion.author.name or unnamed,
            note=opinion.note,
        )
        for opinion in opinions
    ]


def opinion_lines(opinions: Sequence[Opinion]) -> Markup:
    return templating.render("case/labels.html", labels=opinions_in_words(opinions), is_disputed=disagree(opinions))
