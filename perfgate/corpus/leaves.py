"""The single values of a suite: names, numbers, units, literals and patterns. Each reads itself."""

import re
from decimal import Decimal
from typing import Any

from perfgate.common import units
from perfgate.common.problems import did_you_mean
from perfgate.common.record import Json
from perfgate.corpus import numbers
from perfgate.corpus.literals import literal
from perfgate.corpus.shapes import Leaf, Refused, describe, unknown_key
from perfgate.protocol import values

ID = re.compile(r"[a-z][a-z0-9]*(?:[._-][a-z0-9]+)*")
PROFILE_ID = re.compile(r"[a-z0-9]+(?:[._-][a-z0-9]+)*")
CONSTRAINTS = ("exact", "contains", "excludes", "minimum", "maximum")


def identifier(value: Any, pattern: re.Pattern[str] = ID) -> str:
    if isinstance(value, str) and pattern.fullmatch(value):
        return value
    near = re.sub(r"[^a-z0-9]+", "-", str(value).lower()).strip("-")
    example = near if isinstance(value, str) and pattern.fullmatch(near) else "count-words"
    rule = "lower-case letters and digits, joined by single `.`, `_` or `-`"
    start = ", and starts with a letter" if pattern is ID else ""
    raise Refused("badId", f'An ID is {rule}{start}, as in "{example}". This is {describe(value)}.')


def digits(value: Any) -> str:
    if type(value) not in (int, float, Decimal, str):
        raise ValueError(f"This needs a number, not {describe(value)}.")
    return str(value)


class Id(Leaf):
    read = staticmethod(identifier)


class ProfileId(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        return identifier(str(value) if type(value) in (int, Decimal) else value, PROFILE_ID)


class Name(Leaf):
    """Any text that is not blank."""

    @staticmethod
    def read(value: Any) -> Json:
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"This needs some text, not {describe(value)}.")
        return value


class Version(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        if type(value) is not int or value != 1:
            raise Refused("unknownVersion", f"This perfgate reads formatVersion 1, not {describe(value)}.")
        return value


class Amount(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        return numbers.amount(digits(value))


class Share(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        return numbers.share(digits(value))


class Tolerance(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        return numbers.fraction(digits(value))


class Ratio(Leaf):
    """`0.2`, `0.2x` or `20%`."""

    @staticmethod
    def read(value: Any) -> Json:
        ratio = numbers.share(digits(value).removesuffix("x").removesuffix("×"))
        if ratio == "0":
            raise ValueError("A ratio must be above 0.")
        return ratio


class Count(Leaf):
    """A whole number, however it is spelled: `1000`, `1e3` or `1_000`."""

    @staticmethod
    def read(value: Any) -> Json:
        if type(value) is not int and re.fullmatch(r"[0-9]{1,3}\.[0-9]{3}", digits(value)):
            raise ValueError(f'"{value}" is ambiguous. Write a whole number, and do not group digits.')
        count = numbers.amount(digits(value))
        if "." in count or int(count) >= 1 << 53:
            raise ValueError(f"This needs a whole number below 2^53, not {count}.")
        return int(count)


class Unit(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        if not isinstance(value, str) or not units.parse(value):
            raise Refused("unknownUnit", f'"{value}" is not a unit. {did_you_mean(str(value), units.UNITS)}')
        return units.normal(value)


class Instant(Leaf):
    """Virtual time, such as `1.5 s`, as a quantity of whole nanoseconds."""

    @staticmethod
    def read(value: Any) -> Json:
        if not isinstance(value, str) or not (time := re.fullmatch(r"(.*?)([nuµμm]?s)", value)):
            raise ValueError(f"A time is a number and ns, us, ms or s, as in 1.5 s, not {describe(value)}.")
        nanoseconds = units.convert(Decimal(numbers.amount(time[1])), time[2], "ns")
        if nanoseconds != int(nanoseconds):
            raise ValueError("A time is a whole number of nanoseconds.")
        return {"$quantity": {"value": values.from_int(int(nanoseconds)), "unit": "ns"}}


class Seed(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        if type(value) is not int or not -(1 << 63) <= value < 1 << 63:
            raise ValueError(f"A seed is a signed 64-bit integer, not {describe(value)}.")
        return values.from_int(value)


class Input(Leaf):
    read = staticmethod(literal)


class Entropy(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        if not _is(wire := literal(value), "$bytes", "$fixture"):
            raise ValueError(f'Entropy is bytes, as in {{$bytes: "AAE="}}, not {describe(value)}.')
        return wire


class Expected(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        return literal(value, expected=True)


class Output(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        wire = literal(value, expected=True)
        if not isinstance(wire, str) and not _is(wire, "$bytes", "$sha256", "$fixture"):
            raise ValueError(f'Output is text or bytes, not {describe(value)}. Quote it, as in "42\\n".')
        return wire


class Diagnostic(Leaf):
    """A stable `code`, and any other fields that the diagnostic must have."""

    @staticmethod
    def read(value: Any) -> Json:
        if not isinstance(value, dict):
            raise ValueError(f"This needs a mapping with `phase` and `code`, not {describe(value)}.")
        if "message" in value:
            advice = "A message is wording, and may change. Match the stable `code` instead."
            raise Refused("messageMatched", advice, "message")
        if "code" not in value:
            raise Refused("missingField", '"code" is missing. A diagnostic is matched by its stable code.')
        if "code" not in (wire := literal(value, expected=True)):
            raise ValueError("A diagnostic's fields have plain names.")
        return wire


class Rejection(Leaf):
    @staticmethod
    def read(value: Any) -> Json:
        wire = Diagnostic.read(value)
        if "phase" not in wire:
            raise Refused("missingField", '"phase" is missing. Say in which phase the input is refused.')
        return wire


class Constraint(Leaf):
    """A mapping of CONSTRAINTS. Any other value stands for `exact`."""

    @staticmethod
    def read(value: Any) -> Json:
        if not isinstance(value, dict) or (len(value) == 1 and str(*value).startswith("$")):
            return {"exact": literal(value, expected=True)}
        if not value:
            raise ValueError(f"This asserts nothing. Add one of: {', '.join(CONSTRAINTS)}.")
        wire = {}
        for key, item in value.items():
            if key not in CONSTRAINTS:
                raise Refused("unknownField", unknown_key(key, CONSTRAINTS), key)
            wire[key] = literal(item, True, (key,))
            if key in ("contains", "excludes") and item in ([], {}, ""):
                raise Refused("badValue", f'An empty "{key}" asserts nothing. Remove it.', key)
            if key in ("minimum", "maximum") and values.unpack(wire[key])[0] not in values.NUMERIC:
                raise Refused("badValue", f'"{key}" needs a number, not {describe(item)}.', key)
        return wire


class LimitsHit(Leaf):
    """Names with their configured values, or "*" for any."""

    @staticmethod
    def read(value: Any) -> Json:
        if value == "*":
            return value
        if not isinstance(value, dict) or not all(type(key) is str and key[:1] != "$" for key in value):
            raise ValueError('This needs limits by name, as in {depth: 100} or {depth: "*"}, or "*" for any.')
        return literal(value, expected=True)


def _is(wire: Json, *tags: str) -> bool:
    return isinstance(wire, dict) and any(tag in wire for tag in tags)
