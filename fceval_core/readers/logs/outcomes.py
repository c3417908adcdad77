"""A logged error or finish reason means what it would mean in a run."""

from dataclasses import replace

from fceval_core.jsontext import Json
from fceval_core.model.transcript import Reply
from fceval_core.providers import endings, rejections
from fceval_core.providers.base import ProviderError
from fceval_core.readers.logs.exchange import Exchange


def after_error(exchange: Exchange, error: Json, status: int | None = None) -> Exchange:
    """An error that tells of a bad call becomes that call."""
    call = rejections.in_error(status, error, exchange.messages)
    return replace(exchange, calls=(call,), error="") if call else exchange


def after_ending(exchange: Exchange, *reasons: Json) -> Exchange:
    # A log may leave out the reason, or the calls themselves, so neither absence proves anything.
    telling = [reason for reason in reasons if reason and str(reason).lower() not in endings.CALLED]
    if not telling:
        return exchange
    try:
        reply = endings.settle(Reply(calls=exchange.calls, text=exchange.text), *telling)
    except ProviderError as error:
        return replace(exchange, calls=(), error=str(error))
    return replace(exchange, calls=reply.calls, text=reply.text, error="" if reply.rejected else exchange.error)
