"""xLAM's parameters, whose types are Python annotations written as text, as JSON Schema."""

import ast
import re
from functools import lru_cache

from fceval_core.jsontext import Json, JsonObject
from fceval_core.parsing.python_calls import parse_expression

_SPELLINGS = {
    "string": "str string text char callable bytes date datetime",
    "integer": "int integer long short byte bigint",
    "number": "float number double decimal",
    "boolean": "bool boolean",
    "array": "list array arraylist queue stack sequence iterable tuple set frozenset",
    "object": "dict object mapping hashmap hashtable map",
    "null": "none nonetype null",
}
_JSON_TYPES = {spelling: kind for kind, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_REMARK = re.compile(r"\s*(?:,\s*(?:optional|required|default)\b|\(optional\)).*", re.IGNORECASE | re.DOTALL)


def is_flat(parameters: JsonObject) -> bool:
    """Whether this maps names to parameters, as in xLAM, where a parameter may be called `properties`."""
    if not all(isinstance(value, dict) for value in parameters.values()):
        return False
    inner = parameters.get("properties")
    return inner is None or not all(isinstance(value, dict) for value in inner.values())


def to_schema(parameters: JsonObject) -> JsonObject:
    properties, required = {}, []
    for name, parameter in parameters.items():
        written = parameter.get("type") or ""
        if not isinstance(written, str):
            raise ValueError(f"the type of parameter '{name}' should be text, such as \"int\"")
        schema = dict(schema_for(written))
        schema |= {key: parameter[key] for key in ("description", "enum", "default") if parameter.get(key) is not None}
        properties[name] = schema
        # A default is no sign of being optional: in xLAM most required parameters have one.
        if parameter.get("required", not re.search(r"\boptional\b", written, re.IGNORECASE)):
            required.append(name)
    return {"type": "object", "properties": properties, "required": required}


@lru_cache(maxsize=1024)
def schema_for(written: str) -> JsonObject:
    """A type that is not understood accepts anything, rather than failing right answers."""
    try:
        return _schema(parse_expression(_REMARK.sub("", written).strip().replace(" or ", " | ")))
    except (ValueError, RecursionError):
        return {}


def _schema(node: ast.expr) -> JsonObject:
    match node:
        case ast.BinOp(op=ast.BitOr(), left=left, right=right):
            return _union([_schema(left), _schema(right)])
        case ast.Subscript(value=base, slice=inner):
            return _generic(_name(base), list(inner.elts) if isinstance(inner, ast.Tuple) else [inner])
    return _generic(_name(node), [])


def _name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2].lower()


def _generic(name: str, arguments: list[ast.expr]) -> JsonObject:
    if name == "literal":
        return {"enum": [item.value for item in arguments if isinstance(item, ast.Constant)]}
    members = [_schema(item) for item in arguments if ast.unparse(item) != "..."]
    if name in ("union", "optional"):
        return _union(members)
    kind = _JSON_TYPES.get(name)
    if kind == "object" and len(members) == 2 and members[1]:
        return {"type": kind, "additionalProperties": members[1]}
    if kind != "array":
        return {"type": kind} if kind else {}
    schema: JsonObject = {"type": "array", "items": _union(members)}
    if name in ("set", "frozenset"):
        schema["uniqueItems"] = True
    if name == "tuple" and members and len(members) == len(arguments):
        schema |= {"minItems": len(members), "maxItems": len(members)}
        if any(member != members[0] for member in members):
            schema["prefixItems"] = members
    return schema


def _union(members: list[Json]) -> JsonObject:
    if {"type": "number"} in members:
        members = [member for member in members if member != {"type": "integer"}]
    distinct = [member for index, member in enumerate(members) if member not in members[:index]]
    if not distinct or {} in distinct:
        return {}
    return dict(distinct[0]) if len(distinct) == 1 else {"anyOf": distinct}
