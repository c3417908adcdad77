"""What commands do with --rules."""

from fceval_core.cli import output
from fceval_core.model.rules import Rules
from fceval_core.readers import rules
from fceval_core.suites import rule_book
from fceval_core.suites.base import Suite


def chosen(path: str | None, suite: Suite) -> Rules:
    """Those of the file, or else those in force for the suite."""
    own = rule_book.in_force(suite)
    if path is None:
        return own
    given = rules.read_file(path)
    if own and own != given:
        output.tell(f"Note: the rules in {path} take the place of those of {suite.title}.")
    return given
