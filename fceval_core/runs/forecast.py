"""How long a run has left. Where its attempts so far cannot tell, it says nothing."""

from dataclasses import dataclass


@dataclass(slots=True, kw_only=True)
class _Kind:
    """Attempts that take about as long as each other."""

    not_begun: int
    ended: int = 0
    seconds: float = 0  # that those which have ended took, together


class Forecast:
    """Conversations are reckoned apart from single requests, as one can take a hundred times as long."""

    def __init__(self, *, single_requests: int, episodes: int, at_once: int | None) -> None:
        """`at_once` is None for a run that shares its limit with others. Its average so far then stands in."""
        self._single_requests = _Kind(not_begun=single_requests)
        self._episodes = _Kind(not_begun=episodes)
        self._at_once = at_once
        self._first_began: float | None = None
        self._under_way: dict[object, tuple[_Kind, float]] = {}  # each with when it began

    def begin(self, attempt: object, *, is_episode: bool, now: float) -> None:
        """`attempt` is anything that tells it from the others under way."""
        kind, other_kind = self._single_requests, self._episodes
        if is_episode:
            kind, other_kind = other_kind, kind
        # An older run does not know how many of its cases are conversations, and has counted them with the rest.
        counted_as = kind if kind.not_begun > 0 else other_kind
        counted_as.not_begun -= 1
        self._under_way[attempt] = kind, now
        if self._first_began is None:
            self._first_began = now

    def end(self, attempt: object, *, now: float) -> None:
        kind, began = self._under_way.pop(attempt)
        kind.ended += 1
        kind.seconds += now - began

    def seconds_left(self, now: float) -> float | None:
        waiting = [kind for kind in (self._single_requests, self._episodes) if kind.not_begun > 0]
        if any(not kind.ended for kind in (*waiting, *(kind for kind, _ in self._under_way.values()))):
            return None
        still_due = [kind.seconds / kind.ended - (now - began) for kind, began in self._under_way.values()]
        work = sum(kind.not_begun * kind.seconds / kind.ended for kind in waiting)
        work += sum(seconds for seconds in still_due if seconds > 0)
        left = max([work / (self._at_once or self._average_at_once(now)), *still_due])
        # An attempt that is late may well take as long again, and nobody knows how much longer than that.
        longest_delay = -min(still_due, default=0)
        return left if left > max(0, longest_delay) else None

    def _average_at_once(self, now: float) -> float:
        busy_seconds = self._single_requests.seconds + self._episodes.seconds
        busy_seconds += sum(now - began for _, began in self._under_way.values())
        return busy_seconds / (now - self._first_began) if busy_seconds and self._first_began is not None else 1
