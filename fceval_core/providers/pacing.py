"""How fast requests go out: fewer at once after a 429, and no more a minute than the user allows."""

import asyncio
import json
import math
import time
from collections import deque
from pathlib import Path

from filelock import FileLock

from fceval_core import storage
from fceval_core.model.spec import ModelSpec


class Window:
    """The number of requests in flight. A rate limit halves it, and each full round of replies adds one."""

    def __init__(self) -> None:
        self.size = math.inf
        self._in_flight = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._halved_at = 0.0

    async def enter(self) -> float:
        """Returns when it did."""
        while self._in_flight + 1 > self.size:
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            await turn
        self._in_flight += 1
        return time.monotonic()

    def leave(self, entered: float, rate_limited: bool) -> None:
        if not rate_limited:
            self.size += 1 / self.size
        elif entered > self._halved_at:  # those sent before the last halving say nothing of the new size
            self.size, self._halved_at = max(1, min(self.size, self._in_flight) / 2), time.monotonic()
        self._in_flight -= 1
        free = self.size - self._in_flight
        while self._waiting and free >= 1:
            if not (turn := self._waiting.popleft()).done():
                turn.set_result(None)
                free -= 1


class Turnstile:
    """Lets coroutines on one at a time, with the sockets served in between.

    Otherwise replies that arrive together wait for each other's scoring, and the wait is recorded as latency.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()

    async def pass_through(self) -> None:
        async with self._turn:
            await asyncio.sleep(0)


class Quota:
    """Requests and tokens a minute, evenly spaced. A file holds the next free moment, for all of a launch's runs."""

    def __init__(self, spec: ModelSpec) -> None:
        self._seconds_each = [60 / limit if limit else 0 for limit in (spec.requests_a_minute, spec.tokens_a_minute)]
        self._path: Path = storage.cache() / "quotas" / (spec.launch or "own")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._turn = asyncio.Lock()  # one booking at a time, so that each sees what the replies so far really used

    async def wait(self, tokens: int) -> None:
        async with self._turn:
            await asyncio.sleep(self._book(1, tokens))

    def correct(self, further_tokens: int) -> None:
        self._book(0, further_tokens)

    def _book(self, requests: int, tokens: int) -> float:
        """Returns how long it is until their turn."""
        with FileLock(self._path.with_suffix(".lock")):
            now = time.time()
            try:
                free = [max(now, float(moment)) for moment in json.loads(self._path.read_bytes())]
            except (OSError, ValueError):
                free = [now, now]
            free = [max(free)] * 2 if requests else free
            ends = (
                start + count * each
                for start, count, each in zip(free, (requests, tokens), self._seconds_each, strict=True)
            )
            self._path.write_text(json.dumps(list(ends)))
        return max(free) - now
