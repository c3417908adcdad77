"""A suite's rules, listed in words."""

from fceval_core.analysis.rule_words import rule_in_words
from fceval_core.jsontext import shorten
from fceval_core.model import rule_edits
from fceval_core.model.rules import Rules
from fceval_core.ui.shell import text

_MOST_LISTED = 8


def draw(title: str, rules: Rules) -> None:
    if entries := list(rule_edits.entries(rules).items()):
        listed = [shorten(rule_in_words(subject, rule), 200) for subject, rule in entries[:_MOST_LISTED]]
        text.draw_template("data_sets/rules.html", title=title, rules=listed, more=len(entries) - len(listed))
