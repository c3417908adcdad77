"""A case's tools and messages."""

from collections.abc import Sequence

from markupsafe import Markup

from fceval_core.jsontext import shorten, show
from fceval_core.model.case import Call, Message, Tool
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import muted, tag
from fceval_core.scoring.schema import ToolSchema, required_names, types_of


def tools(offered: Sequence[Tool]) -> Markup:
    rows = [row for tool in offered for row in _tool_rows(tool)]
    return (
        markup.table(["Name", "Type", "Description"], rows, "fc-case fc-tools")
        if rows
        else muted("No tools were offered.")
    )


def message_rows(messages: Sequence[Message]) -> list[Markup]:
    return [said(message.role.capitalize(), message.content, message.calls) for message in messages]


def said(who: object, content: str, calls: Sequence[Call]) -> Markup:
    message = shorten("\n".join(filter(None, [content, *(call.written() for call in calls)])), 20_000)
    return tag("tr", tag("th", who, scope="row"), tag("td", tag("div", message or muted("nothing"), css="fc-text")))


def _tool_rows(tool: Tool) -> list[Markup]:
    schema = ToolSchema(tool.parameters)
    rows = [tag("tr", tag("th", tool.name), tag("td"), tag("td", tool.description), css="fc-call")]
    top = schema.branches(tool.parameters)
    for name, branches in schema.parameters().items():
        kinds = " or ".join(types_of(branches)) or "any"
        required = all(name in required_names(branch) for branch in top)
        rules = [f" One of {', '.join(map(show, branch['enum']))}." for branch in branches if "enum" in branch]
        rules += [f" Default: {show(branches[0]['default'])}."] if "default" in branches[0] else []
        described = tag("td", str(branches[0].get("description", "")), muted(*rules))
        rows.append(
            tag("tr", tag("th", name, scope="row"), tag("td", kinds, muted(", required" * required)), described)
        )
    return rows
