"""What tokens cost. A price that is not known stays unknown; it is never taken as zero."""

import tomllib
from collections.abc import Callable
from typing import TypeAlias

from fceval_core import storage
from fceval_core.errors import FcevalError
from fceval_core.providers.endpoints import Endpoint
from fceval_core.results import Usage

Pricer: TypeAlias = Callable[[Usage], float | None]


def pricer(endpoint: Endpoint, model: str) -> Pricer:
    if own := _own_prices().get(f"{endpoint.name}:{model}"):
        return lambda usage: (usage.input * own[0] + usage.output * own[1]) / 1e6
    if endpoint.price_list and _listed_price(Usage(1, 1), model, endpoint.price_list) is not None:
        return lambda usage: _listed_price(usage, model, endpoint.price_list)
    return lambda usage: None


def _listed_price(usage: Usage, model: str, provider: str) -> float | None:
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read or None,
        cache_write_tokens=usage.cache_write or None,
    )
    try:
        return float(genai_prices.calc_price(counts, model, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None


def _own_prices() -> dict[str, tuple[float, float]]:
    """Dollars per million input and output tokens, from the user's prices.toml."""
    path = storage.home() / "prices.toml"
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        return {model: (float(price["input"]), float(price["output"])) for model, price in table.items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, LookupError, TypeError):
        example = '"ollama:qwen3" = { input = 0.1, output = 0.4 }'
        raise FcevalError(f"{path} cannot be read; each line should look like {example}.") from None
