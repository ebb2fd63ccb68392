"""Validation of values decoded from JSON."""

import re
from numbers import Real
from typing import Any

from ..errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")
_TYPE_NAMES = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "a boolean",
    list: "a list",
    dict: "an object",
    type(None): "null",
}


def check_type(value: Any, name: str, *types: type) -> Any:
    """Return `value` if it is None or has one of `types`. A boolean is not an integer."""
    if value is None or type(value) in types:
        return value
    if not isinstance(value, bool):
        if isinstance(value, types):
            return value
        # A DataFrame has NumPy integers, or floats in an integer column with missing values.
        if int in types and isinstance(value, Real) and value % 1 == 0:
            return int(value)  # type: ignore[call-overload]
    raise InputError(f'"{name}" must be {_TYPE_NAMES[types[0]]}, got {describe_type(value)}')


def describe_type(value: Any) -> str:
    return _TYPE_NAMES.get(type(value), type(value).__name__)


def replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which truncated exports contain and UTF-8 cannot encode."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
