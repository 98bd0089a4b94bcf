"""How settings are declared, and how values given by dotted key become checked settings."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

import msgspec

from termsieve.errors import ConfigError

Built = TypeVar("Built", bound="Section")
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = re.compile(rf"([0-9.e]+) *({'|'.join(_UNITS)})?")
_BOOLEANS = dict.fromkeys(["true", "yes", "on"], True) | dict.fromkeys(
    ["false", "no", "off"], False
)


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A group of settings. Each field's `Meta.description` goes into the reference page."""


class Seconds(float):
    """A positive duration, which the configuration spells as `90`, `30s`, `5m`, `12h` or `7d`."""


class Key(NamedTuple):
    annotation: Any
    base: Any  # The type alone, without constraints or `| None`.
    default: Any
    description: str
    choices: tuple[str, ...]

    @property
    def is_section(self) -> bool:
        return isinstance(self.base, type) and issubclass(self.base, Section)

    @property
    def is_mapping(self) -> bool:
        return get_origin(self.base) is dict


@cache
def keys(section: type[Section]) -> dict[str, Key]:
    """Every setting and section under this one, by dotted name."""
    found = {}
    for field in msgspec.structs.fields(section):
        base, meta = field.type, msgspec.Meta()
        if get_origin(base) is Annotated:
            base, meta = get_args(base)
        if get_origin(base) in (Union, UnionType):
            (base,) = (member for member in get_args(base) if member is not NoneType)
            base = get_args(base)[0] if get_origin(base) is Annotated else base
        choices = get_args(base) if get_origin(base) is Literal else ()
        choices = tuple((meta.extra_json_schema or {}).get("enum", choices))
        default = field.default_factory() if callable(field.default_factory) else field.default
        key = found[field.name] = Key(field.type, base, default, meta.description or "", choices)
        if key.is_section:
            found |= {f"{field.name}.{name}": inner for name, inner in keys(base).items()}
    return found


def build(section: type[Built], values: Mapping[str, object]) -> Built:
    """Settings from values by dotted key, typed or as text. One error lists every fault."""
    known, checked, faults = keys(section), {}, []
    for name, value in values.items():
        try:
            checked[name] = _checked(name, value, known)
        except ValueError as error:
            faults.append(f"{name}: {error}")
    for name, key in known.items():
        parent = name.rpartition(".")[0]
        wanted = any(given.startswith(f"{parent}.") for given in values)
        if wanted and key.default is msgspec.NODEFAULT and name not in values:
            faults.append(f"{name}: this key is required")
    if faults:
        raise ConfigError("; ".join(faults))
    try:
        return _assembled(section, checked)
    except ValueError as error:
        raise ConfigError(str(error)) from None


def _nearest(word: str, candidates: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word.lower(), list(candidates), 1)), None)


def _checked(name: str, value: object, known: Mapping[str, Key]) -> object:
    # Messages leave values out: one may be a secret under a misspelt key.
    if name not in known:
        parent, _, leaf = name.rpartition(".")
        siblings = {k.rpartition(".")[2]: k for k in known if k.rpartition(".")[0] == parent}
        leaves = {k.rpartition(".")[2]: k for k in reversed(list(known))}
        near = siblings.get(_nearest(leaf, siblings) or "") or _nearest(name, known)
        near = near or leaves.get(_nearest(leaf, leaves) or "")
        raise ValueError("unknown key" + (f", did you mean {near}?" if near else ""))
    key = known[name]
    if key.is_section:
        raise ValueError(f"expected keys under it, such as {name}.{next(iter(keys(key.base)))}")
    if value is None and key.default is not msgspec.NODEFAULT:
        return key.default
    if key.choices:
        choice = str(value).strip().lower()
        if choice not in key.choices:
            near = _nearest(choice, key.choices)
            hint = f", did you mean {near}?" if near else ""
            raise ValueError(f"expected one of {', '.join(key.choices)}{hint}")
        return choice
    if key.base is Seconds:
        return _seconds(value)
    if isinstance(value, str):
        value = _from_text(value if len(value) == 1 else value.strip(), key.base)  # A tab stays.
    try:
        return msgspec.convert(value, key.annotation, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`", "").replace("Expected", "expected")) from None


def _from_text(text: str, base: Any) -> object:
    if get_origin(base) is tuple:
        return [item.strip() for item in text.split(",") if item.strip()]
    if base is bool:
        return _BOOLEANS.get(text.lower(), text)
    if base in (int, float):
        try:
            return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            raise ValueError("expected a number, such as 50000 or 0.9") from None
    return text


def _seconds(value: object) -> Seconds:
    if str(value).strip().endswith("M"):
        raise ValueError("M could be minutes or months; write 6m for minutes, or 180d")
    match = _DURATION.fullmatch(str(value).strip().lower())
    try:
        seconds = float(match[1]) * _UNITS[match[2] or "s"] if match else 0
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise ValueError("expected a positive duration, such as 30s, 5m, 12h or 7d")
    return Seconds(seconds)


def _assembled(section: type[Built], values: Mapping[str, object]) -> Built:
    arguments: dict[str, Any] = {}
    inner: dict[str, dict[str, object]] = {}
    for name, value in values.items():
        head, dot, rest = name.partition(".")
        if dot:
            inner.setdefault(head, {})[rest] = value
        else:
            arguments[name] = value
    arguments |= {name: _assembled(keys(section)[name].base, inner[name]) for name in inner}
    return section(**arguments)
