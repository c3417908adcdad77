"""Which column, or which field, holds what."""

import re
from collections.abc import Mapping, Sequence

from fceval_core.errors import FcevalError, unknown
from fceval_core.jsontext import Json, JsonObject

# For each role: fceval's own name, then the usual ones, then those that count only when nothing better is there.
_NAMES = {
    "id": ("id", "caseid testid testcaseid uid", "case testcase no nr"),
    "query": (
        "query",
        "prompt question request utterance userquery userprompt userinput usermessage userrequest userquestion",
        "input instruction message text user task",
    ),
    "messages": ("messages", "conversations conversation chat dialogue dialog", "history"),
    "system": ("system", "systemprompt systemmessage", ""),
    "tools": ("tools", "functions availabletools tooldefinitions toolschemas functiondefinitions toolsjson", ""),
    "answers": (
        "answers",
        "answer expected groundtruth expectedcall expectedcalls expectedtoolcall expectedtoolcalls expectedanswer "
        "expectedanswers expectedoutput expectedfunctioncall expectedfunctioncalls gold",
        "toolcalls toolcall functioncall functioncalls calls call target reference truth label output completion",
    ),
    "tool": ("tool", "toolname function functionname expectedtool expectedfunction expectedtoolname", ""),
    "arguments": (
        "arguments",
        "args params parameters expectedarguments expectedargs expectedparameters expectedparams toolarguments",
        "toolinput toolinputs toolargs payload inputs",
    ),
    "category": ("category", "", "group tag type domain"),
    "other_answers": ("otheranswers", "", ""),
    "steps": ("steps", "", ""),
    "read_only": ("readonly", "", ""),
    "forbidden": ("forbidden", "", ""),
    "proposed": ("proposed", "", ""),
    "inferred": ("inferred", "", ""),
}
ROLES = tuple(_NAMES)
_MEANINGS = {
    name: (role, tier) for role, tiers in _NAMES.items() for tier, names in enumerate(tiers) for name in names.split()
}


class MappingError(FcevalError):
    """The user has to say which column is which."""

    def __init__(self, problem: str, role: str, columns: Sequence[str], known: Mapping[str, str]) -> None:
        listed = ", ".join(f"'{column.strip()[:40]}'" for column in columns[:20]) or "none"
        self.problem, self.columns, self.known = problem, list(columns), dict(known)
        super().__init__(f"{problem}; the columns are {listed}. Say which it is with --column {role}=NAME.")


def _plain(title: str) -> str:
    return re.sub(r"\(.*\)$|[\W_]", "", title.strip().casefold()) or title.strip()


class Columns:
    def __init__(self, mapping: Json = None) -> None:
        if not isinstance(mapping, dict | None) or not all(isinstance(name, str) for name in (mapping or {}).values()):
            raise FcevalError("""'columns' should say which column is which, as in {"query": "Utterance"}.""")
        self._mapping: Mapping[str, str] = mapping or {}
        for role in self._mapping:
            if role not in ROLES:
                raise unknown("role for a column", role, ROLES)
        self._known: dict[tuple[str, ...], dict[str, str]] = {}
        self.used: dict[str, str] = {}  # the column that each role was read from

    def is_header(self, titles: Sequence[str]) -> bool:
        plain = set(map(_plain, titles))
        if any(self._mapping.values()):
            return all(_plain(name) in plain for name in self._mapping.values() if name)
        roles = {_MEANINGS[name][0] for name in plain if name in _MEANINGS}
        return bool(roles & {"query", "messages"}) or len(roles) > 1

    def unused(self, titles: Sequence[str], role: str) -> list[str]:
        """The columns that could be `role`, unless the user has said that none is."""
        return [] if role in self._mapping else [title for title in titles if title not in self.used.values()]

    def by_role(self, fields: JsonObject, place: str) -> JsonObject:
        titles = tuple(fields)
        if titles not in self._known:
            self._known[titles] = self._resolve(titles, place)
            self.used = self._known[titles] | self.used
        return {role: fields[title] for role, title in self._known[titles].items()}

    def _resolve(self, titles: Sequence[str], place: str) -> dict[str, str]:
        chosen = {
            role: name if name in titles else next((title for title in titles if _plain(title) == _plain(name)), "")
            for role, name in self._mapping.items()
        }
        if not self._known and (
            lost := next((role for role in chosen if self._mapping[role] and not chosen[role]), None)
        ):
            raise MappingError(f"{place}: there is no column '{self._mapping[lost]}'", lost, titles, {})
        candidates: dict[str, list[tuple[int, str]]] = {}
        for title in titles:
            role, tier = _MEANINGS.get(_plain(title), ("", 0))
            if role and role not in chosen and title not in chosen.values():
                candidates.setdefault(role, []).append((tier, title))
        for role, ranked in candidates.items():
            best = [title for tier, title in ranked if tier == min(ranked)[0]]
            if len(best) > 1 and role not in ("id", "category"):
                raise MappingError(
                    f"{place}: both '{best[0]}' and '{best[1].strip()}' could be the {role}", role, titles, chosen
                )
            chosen[role] = best[0]
        # A tool column, or a whole conversation, outranks a column that only might hold the answer.
        rivals = chosen.keys() & {"tool", "messages"} if "query" not in chosen else chosen.keys() & {"tool"}
        if rivals and "answers" not in self._mapping and min(candidates.get("answers", [(0, "")]))[0] == 2:
            del chosen["answers"]
        return {role: title for role, title in chosen.items() if title}
