"""A short cut past jsonschema, for the simple schemas and sound calls that most verdicts are about."""

from fceval_core.jsontext import Json

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_ANNOTATIONS = frozenset(("description", "default", "title", "examples"))


def surely_fits(value: Json, schema: Json) -> bool:
    """True only if the value satisfies the schema. False says nothing: any other keyword gives it too."""
    if not isinstance(schema, dict):
        return False
    for keyword, rule in schema.items():
        if keyword in _ANNOTATIONS:
            continue
        if keyword == "type" and isinstance(rule, str):
            fits = type(value) in _TYPES.get(rule, ())
        elif keyword == "properties" and isinstance(rule, dict) and isinstance(value, dict):
            fits = all(surely_fits(item, rule[name]) for name, item in value.items() if name in rule)
        elif keyword == "required" and isinstance(rule, list) and isinstance(value, dict):
            fits = all(isinstance(name, str) and name in value for name in rule)
        elif keyword == "items" and isinstance(rule, dict) and isinstance(value, list):
            fits = all(surely_fits(item, rule) for item in value)
        else:
            fits = keyword == "enum" and isinstance(rule, list) and isinstance(value, str) and value in rule
        if not fits:
            return False
    return True
