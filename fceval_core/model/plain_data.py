"""The kind of dataclass for things that are made many times for each attempt."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def plain_data(cls: type[_Class]) -> type[_Class]:
    """A keyword-only dataclass whose fields are never assigned to. Change one with `dataclasses.replace`.

    mypy enforces that in place of `frozen=True`, which makes an instance several times slower to build.
    """
    return dataclass(slots=True, kw_only=True, unsafe_hash=True)(cls)
