import random

from jsonschema import Draft202012Validator

from fceval_core.scoring.plain import surely_fits

SCALARS = ["a", "b", "", 0, 1, 1.0, 2.5, True, False, None]
TYPES = ["string", "integer", "number", "boolean", "array", "object", "null", ["string", "null"]]


def value(rng, depth=0):
    if depth == 2 or rng.random() < 0.5:
        return rng.choice(SCALARS)
    items = {name: value(rng, depth + 1) for name in rng.sample("abc", rng.randint(0, 2))}
    return rng.choice([items, list(items.values())])


def schema(rng, depth=0):
    rules = {"type": rng.choice(TYPES), "enum": rng.sample(SCALARS, 4), "required": rng.sample("abc", 1)}
    rules |= {"description": "x", "minimum": 1, "maxLength": 0, "additionalProperties": False}
    if depth < 2:
        rules |= {"items": schema(rng, depth + 1), "properties": {"a": schema(rng, depth + 1), "b": rng.random() < 0.5}}
    return dict(rng.sample(list(rules.items()), rng.randint(1, 2)))


def test_the_short_cut_accepts_nothing_that_jsonschema_refuses():
    rng = random.Random(0)
    pairs = [(value(rng), schema(rng)) for _ in range(8000)]
    accepted = [pair for pair in pairs if surely_fits(*pair)]
    assert len(accepted) > 300
    assert [(given, rules) for given, rules in accepted if not Draft202012Validator(rules).is_valid(given)] == []
