"""Numbers as authors write them, turned into exact decimal strings."""

import re
from decimal import Decimal

from perfgate.common.units import EXACT, decimal_text

_NUMBER = re.compile(r"\+?([0-9]+(_[0-9]+)*(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_DIGITS = 40


def amount(text: str) -> str:
    """A finite, non-negative decimal. Raises ValueError with a sentence for the author."""
    text = text.strip()
    if not _NUMBER.fullmatch(text):
        if text.startswith(("-", "−")):
            raise ValueError(f'"{text}" is negative. Write a number from 0 up.')
        if re.fullmatch(r"[0-9.,' \xa0\u202f]+", text):
            raise ValueError(f'"{text}" is ambiguous. Write a point for decimals, and do not group digits.')
        raise ValueError(f'"{text}" is not a finite number. Write digits alone, such as 1.9.')
    number = Decimal(text)
    if len(number.as_tuple().digits) > _DIGITS or abs(number.adjusted()) > _DIGITS:
        raise ValueError(f'"{text}" needs more than {_DIGITS} digits. Round it, or use another unit.')
    return decimal_text(number)


def share(text: str) -> str:
    """`10%` or `0.1`, as "0.1". A bare number is a fraction, however large."""
    digits = text.strip().removesuffix("%")
    number = amount(digits)
    return number if digits == text.strip() else decimal_text(EXACT.divide(Decimal(number), 100))


def fraction(text: str) -> str:
    """A tolerance: `5%` or `0.05`, as "0.05". A bare `5` could mean either 5% or 500%, and is refused."""
    number = share(text)
    if "%" not in text and Decimal(number) >= 1:
        percent = decimal_text(EXACT.multiply(Decimal(number), 100))
        raise ValueError(f'"{text.strip()}" is ambiguous. Write {number}% or {percent}%.')
    return number
