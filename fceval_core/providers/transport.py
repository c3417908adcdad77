"""HTTP through the official SDKs, which bring each service's authentication and headers."""

import asyncio
import importlib
import os
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from typing import Any

from fceval_core import jsontext
from fceval_core.errors import first_line
from fceval_core.jsontext import JsonObject
from fceval_core.providers.base import TransientError, UnreachableError
from fceval_core.providers.endpoints import Endpoint

_CONNECT_SECONDS = 10
# A shorter key is a placeholder such as "EMPTY", and may well be an ordinary word in a reply.
_SHORTEST_SECRET = 12
_HIDDEN = "[key hidden]"
# They only describe this computer, and every header is gone through many times on its way out.
_UNSENT_HEADERS = [f"X-Stainless-{name}" for name in ("OS", "Arch", "Runtime", "Runtime-Version", "Async")]


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str


def _sdk_base_url(endpoint: Endpoint) -> str:
    url = endpoint.base_url
    if endpoint.api == "messages":
        return url.removesuffix("/v1")
    if endpoint.family == "azure" and not url.endswith("/v1"):
        return url.removesuffix("/openai") + "/openai/v1"  # the route that needs no api-version
    return url


def _account_headers(sdk: str) -> list[str]:
    """An SDK takes these from the environment. They may hold secrets, and are meant for its maker's endpoint alone."""
    lines = os.environ.get(f"{sdk.upper()}_CUSTOM_HEADERS", "").split("\n")
    named = [line.partition(":")[0].strip() for line in lines if ":" in line]
    return ["OpenAI-Organization", "OpenAI-Project", *named]


class Transport:
    """Bodies are posted as built, so what is recorded is what was sent. Retrying is the caller's job."""

    def __init__(self, endpoint: Endpoint, key: str | None, timeout: float) -> None:
        import httpx2

        anthropic = endpoint.api == "messages"
        self._sdk: Any = importlib.import_module("anthropic" if anthropic else "openai")
        self._response_type = httpx2.Response
        self._endpoint, self._key, self._timeout = endpoint, key, timeout
        self._addresses: dict[str, str] = {}
        limits = {"max_retries": 0, "timeout": httpx2.Timeout(None, connect=_CONNECT_SECONDS)}
        self._client = (self._sdk.AsyncAnthropic if anthropic else self._sdk.AsyncOpenAI)(
            api_key=key or "none",
            base_url=_sdk_base_url(endpoint),
            # No redirects: a key goes to the address it was meant for and nowhere else.
            http_client=self._sdk.DefaultAioHttpClient(trust_env=not endpoint.is_loopback, follow_redirects=False),
            **limits,
        )
        headers = dict.fromkeys(_UNSENT_HEADERS, self._sdk.Omit())
        if endpoint.name != self._sdk.__name__:
            headers |= dict.fromkeys(_account_headers(self._sdk.__name__), self._sdk.Omit())
            headers |= {"X-Api-Key": key or "none"} if anthropic else {"Authorization": f"Bearer {key or 'none'}"}
        # Said again with each request, since the SDK makes a deep copy of every default that it fills in.
        self._options = limits | {"headers": headers, "params": {}}
        self._options |= {} if anthropic else {"security": {"bearer_auth": True}}

    async def post(self, path: str, body: JsonObject) -> Response:
        if path not in self._addresses:  # the SDK would join the two again for every request
            base = self._client.base_url
            self._addresses[path] = path if base.query else str(base).rstrip("/") + path
        content, kind = jsontext.dumps(body).encode(), self._response_type
        return await self._send(
            self._client.post(self._addresses[path], content=content, cast_to=kind, options=self._options)
        )

    async def get(self, path: str) -> Response:
        return await self._send(self._client.get(path, cast_to=self._response_type, options=self._options))

    async def _send(self, exchange: Awaitable[Any]) -> Response:
        try:
            async with asyncio.timeout(self._timeout):
                response = await exchange
        except self._sdk.APIStatusError as error:
            response = error.response
        except TimeoutError:
            raise TransientError(f"No reply came within the time-out of {self._timeout:g} s.") from None
        except self._sdk.APIConnectionError as error:
            raise self._connection_failure(error) from None
        text = response.content.decode(errors="replace")  # JSON is UTF-8, whatever a header says
        if self._key and len(self._key) >= (_SHORTEST_SECRET if response.status_code == 200 else 6):
            text = text.replace(self._key, _HIDDEN)
        return Response(response.status_code, response.headers, text)

    def _connection_failure(self, error: BaseException) -> TransientError:
        import aiohttp

        while error.__cause__ is not None and not isinstance(error, aiohttp.ClientError):
            error = error.__cause__
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            why = (
                "its certificate was not accepted"
                if isinstance(error, aiohttp.ClientSSLError)
                else "nothing answers there"
            )
            return UnreachableError(
                f"Could not connect to {self._endpoint.base_url} ({why}); "
                "check the address, the network, and that the server is running."
            )
        detail = first_line(error, 120).replace(self._key or _HIDDEN, _HIDDEN)
        return TransientError(f"The connection broke before the reply was complete ({detail}).")

    async def aclose(self) -> None:
        await self._client.close()
