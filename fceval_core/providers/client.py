"""One model, ready to be asked: names mapped, failures retried, usage priced."""

import asyncio
import random
import time
from dataclasses import replace

from fceval_core import jsontext
from fceval_core.jsontext import JsonObject
from fceval_core.providers import chat, messages, reply_cache, responses
from fceval_core.providers.aliases import Aliases
from fceval_core.providers.base import (
    FatalError,
    ProviderError,
    Request,
    Settings,
    TransientError,
    UnreachableError,
    Wire,
)
from fceval_core.providers.endpoints import Endpoint
from fceval_core.providers.pacing import Quota, Turnstile, Window
from fceval_core.providers.prices import Pricer
from fceval_core.providers.refusals import Refusal
from fceval_core.providers.transport import Response, Transport
from fceval_core.results import Reply, model_named_in
from fceval_core.spec import ModelSpec

_WIRES: dict[str, Wire] = {"chat": chat, "responses": responses, "messages": messages}
_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.5, 30.0
_MOST_RESPELLINGS = 4
_CHARACTERS_PER_TOKEN = 3
_LONGEST_RESPONSE = 2**23  # characters; a million tokens
_MOST_FAILURES_IN_A_ROW = 25


class Model:
    def __init__(self, endpoint: Endpoint, name: str, key: str | None, spec: ModelSpec, price: Pricer) -> None:
        self.endpoint = endpoint
        self.notes: list[str] = []  # ways in which requests had to differ from what was asked
        self.most_concurrent: int | None = None
        self._transport = Transport(endpoint, key, spec.timeout)
        self._wire = _WIRES[endpoint.api]
        self._price = price
        self._max_retries = spec.max_retries
        own_api = endpoint.family == "azure" or endpoint.base_url.startswith("https://api.openai.com/")
        self._settings = Settings(
            name,
            spec.temperature,
            spec.max_tokens,
            token_limit_field="max_completion_tokens" if own_api else "max_tokens",
            decline_storage=endpoint.family in ("openai", "azure"),
        )
        self._has_answered = False
        self._failures_in_a_row = 0
        self._quiet_until = 0.0
        self.window = Window()
        self._turnstile = Turnstile()
        self._quota = Quota(spec) if spec.requests_a_minute or spec.tokens_a_minute else None
        self._caches = spec.cache

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def complete(self, request: Request, rollout: int = 0) -> Reply:
        """The model's reply. Raises ProviderError when there is none, and FatalError to stop the run."""
        aliases = Aliases(request, rename_parameters=self.endpoint.api == "messages")
        outgoing = aliases.request()
        retries = respellings = 0
        while True:
            settings = self._settings
            body = self._wire.body(outgoing, settings)
            kept = reply_cache.place(self.endpoint, body, rollout) if self._caches else None
            try:
                reply = kept and reply_cache.read(kept)
                reply = reply or await self._paced(body, settings, may_respell=respellings < _MOST_RESPELLINGS)
            except ProviderError as error:
                error.reply = replace(error.reply or Reply(), request=body, retries=retries)
                await self._back_off_or_raise(error, retries)
                retries += 1
                continue
            if reply is None:
                respellings += 1
                continue
            if kept and not reply.cached:
                reply_cache.write(kept, reply)
            self._has_answered, self._failures_in_a_row = True, 0
            calls = tuple(aliases.restore(call) for call in reply.calls)
            return replace(reply, calls=calls, request=body, retries=retries)

    async def _paced(self, body: JsonObject, settings: Settings, may_respell: bool) -> Reply | None:
        """All waiting is done here, before the clock of latency starts."""
        entered, rate_limited, guess = await self.window.enter(), False, 0
        try:
            while (pause := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            if self._quota:
                await self._quota.wait(guess := len(jsontext.dumps(body)) // _CHARACTERS_PER_TOKEN)
            reply = await self._exchange(body, settings, may_respell)
        except TransientError as error:
            rate_limited = error.rate_limited
            raise
        finally:
            self.window.leave(entered, rate_limited)
        if self._quota and reply and reply.usage:
            self._quota.correct(reply.usage.input + reply.usage.output - guess)
        return reply

    async def _exchange(self, body: JsonObject, settings: Settings, may_respell: bool) -> Reply | None:
        """One request. None means that the settings have changed, and it should be sent again."""
        await self._turnstile.pass_through()
        started = time.perf_counter()
        response = await self._transport.post(self._wire.PATH, body)
        latency_ms = round((time.perf_counter() - started) * 1000, 1)
        await self._turnstile.pass_through()
        if len(response.text) > _LONGEST_RESPONSE:
            raise ProviderError(f"The response is over {_LONGEST_RESPONSE // 2**20} MB, more than any model writes.")
        if (raw := _answer_in(response)) is not None:
            return self._read(raw, latency_ms, settings)
        refusal = Refusal.read(response)
        if may_respell and (adapted := refusal.adapt(settings)):
            if self._settings is settings:  # else another request in flight has adapted them already
                self._settings = adapted[0]
                self.notes += filter(None, adapted[1:])
            return None
        raise refusal.error(self.endpoint, settings.model)

    def _read(self, raw: JsonObject, latency_ms: float, settings: Settings) -> Reply:
        try:
            reply = self._wire.read(raw)
        except ProviderError as error:
            error.reply = Reply(raw=raw)
            raise
        except (LookupError, TypeError, AttributeError):
            shown = jsontext.show(raw, 120)
            raise TransientError(f"The server's answer is not a {self.endpoint.api} reply: {shown}") from None
        usage = reply.usage
        reply = replace(reply, model=model_named_in(raw))
        reply = replace(reply, raw=raw, latency_ms=latency_ms, cost=self._price(usage) if usage else None)
        # vLLM and llama.cpp can report a reply that ran into the limit as complete.
        at_limit = usage is not None and usage.output == settings.max_tokens
        if at_limit and not all(call.readable for call in reply.calls):
            reply = replace(reply, finish="length")
        if reply.finish == "length" and not reply.calls and not reply.text.strip():
            raise ProviderError("The token limit was reached before any answer began; raise it.", reply)
        return reply

    async def _back_off_or_raise(self, error: ProviderError, retries: int) -> None:
        if not isinstance(error, TransientError):
            raise error
        # A rate limit passes if we wait, so it gets twice the patience.
        if retries < self._max_retries * (2 if error.rate_limited else 1):
            backoff = min(_LONGEST_BACKOFF, _FIRST_BACKOFF * 2**retries) * random.uniform(0.5, 1)
            if error.rate_limited and error.wait:
                self._quiet_until = max(self._quiet_until, time.monotonic() + error.wait)
            await asyncio.sleep(backoff if error.wait is None else error.wait)
            return
        self._failures_in_a_row += 1
        if isinstance(error, UnreachableError) and not self._has_answered:
            raise FatalError(str(error)) from None
        if self._failures_in_a_row > _MOST_FAILURES_IN_A_ROW:
            raise FatalError(
                f"More than {_MOST_FAILURES_IN_A_ROW} requests in a row failed, so the run stopped; "
                f"resume it when the server is back. The last failure: {error}"
            ) from None
        raise error


def _answer_in(response: Response) -> JsonObject | None:
    """The body of a successful response, unless it is really an error or not JSON at all."""
    if response.status != 200:
        return None
    try:
        raw = jsontext.loads(response.text)
    except ValueError:
        return None
    usable = isinstance(raw, dict) and not raw.get("error") and not jsontext.too_deep(raw, 4 * jsontext.MAX_DEPTH)
    return raw if usable else None
