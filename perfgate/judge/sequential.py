"""The sequential rule: look after every round, and stop as soon as the evidence decides.

A round is reduced to one number, the logarithm of the subject's reading (over the other arm's, when
paired). The interval around their mean inverts the anytime-valid t-test of Wang and Ramdas
(arXiv:2310.03722), so it holds at every look at once. docs/statistics.md explains the promise.

A round has two reductions. The median of its slices shrugs off noise, but hides a cost that few
iterations pay; the mean sees that cost. The mean is used until long rounds have shown that the two agree.
Each is tested on one side of a two-sided interval, so together they spend no more than the stated risk.
"""

import math
from bisect import insort
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

RULE = "anytime-t/1"
RISK = 0.01
"""Of failing an unchanged suite, and of passing one metric that is past the far edge."""
UNPAIRED = {"minimum_rounds": 12, "caution": 100}
"""A lone reading's noise is skewed, and the test assumes symmetry. It takes this many rounds, and a
nominal risk this many times smaller, to keep the measured rates within `RISK`. See docs/figures.md."""

_PRIOR = 0.25
_LEAST_MARGIN = 0.0125
_ZERO = 1e-60
"""Stands for zero in a logarithm. The protocol admits no positive value near it."""
_TIE = 1e-9
"""A value equal to the allowed one passes, whatever the logarithm's rounding."""

Decision = Literal["passed", "failed", "inconclusive"]


def log(value: float) -> float:
    return math.log(max(value, _ZERO))


def exp(value: float) -> float:
    """The inverse of `log`."""
    return 0.0 if value < log(_ZERO) + 10 else math.exp(min(value, 600))


def median(values: Sequence[float]) -> float:
    return _middle(sorted(values))


def _middle(ordered: Sequence[float]) -> float:
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


class Question(NamedTuple):
    """Logarithms, turned so that larger is worse: `near <= allowed <= far`.

    To fail, the estimate must be past `allowed` and `near` ruled out. To pass, it must be within
    `allowed` and `far` ruled out. A lone limit has all three equal.
    """

    near: float
    allowed: float
    far: float
    sign: int = 1
    """-1 if a higher reading is better."""
    judged: int = 1
    """How many questions share the risk of a false failure."""
    minimum_rounds: int = 1
    caution: int = 1

    @property
    def risk(self) -> float:
        return RISK / self.caution


@cache
def _reach(rounds: int, risk: float) -> float:
    """The interval's half-width, for a sum of squared deviations of 1."""
    weight = rounds + _PRIOR
    share = weight * (1 - (risk * math.sqrt(_PRIOR / weight)) ** (2 / rounds))
    return math.sqrt(share / (rounds * (rounds - share))) if share < rounds else math.inf


class _Series:
    """A running mean and sum of squared deviations (Welford), with the other arm's mean level."""

    def __init__(self) -> None:
        self.rounds = 0
        self.mean = self.squares = self.level = 0.0
        self.best, self.worst = math.inf, -math.inf

    def add(self, value: float, level: float) -> None:
        self.rounds += 1
        self.best, self.worst = min(self.best, value), max(self.worst, value)
        step = value - self.mean
        self.mean += step / self.rounds
        self.squares += step * (value - self.mean)
        self.level += (level - self.level) / self.rounds

    def half_width(self, risk: float, rounds: int) -> float:
        """After `rounds` rounds with the spread seen so far."""
        reach = _reach(rounds, risk)
        squares = max(self.squares, 0.0) * max(rounds - 1, 1) / max(self.rounds - 1, 1)
        return reach if math.isinf(reach) else reach * math.sqrt(squares)


class Tally:
    """The evidence on one question. It takes rounds in order, and none after its decision."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.decision: Decision = "inconclusive"
        self.even = False
        """Whether long rounds have shown that the median hides nothing. Later rounds may be short."""
        self._medians, self._means = _Series(), _Series()
        self._gaps: list[float] = []
        self._agreement = 0

    @property
    def series(self) -> _Series:
        return self._medians if self.even else self._means

    def add(self, subject: Sequence[float], other: Sequence[float] = ()) -> None:
        if self.decision != "inconclusive":
            return
        sign = self.question.sign
        if other:
            typical = median([log(mine) - log(theirs) for mine, theirs in zip(subject, other, strict=True)])
            typical_level, total_level = log(median(other)), self._log_mean(other)
        else:
            typical, typical_level, total_level = log(median(subject)), 0.0, 0.0
        total = self._log_mean(subject) - total_level
        self._medians.add(sign * typical, typical_level)
        self._means.add(sign * total, total_level)
        self._weigh_evenness(total - typical, (subject, other) if other else (subject,))
        self.decision = self._decide(self.series.rounds)

    def rounds_needed(self) -> int | None:
        """About how many rounds would decide if the estimate and its spread held. None if none would."""
        rounds = self.series.rounds
        while rounds < 1_000_000:
            rounds += max(1, rounds // 8)
            if self._decide(rounds) != "inconclusive":
                return rounds
        return None

    def _weigh_evenness(self, gap: float, arms: Sequence[Sequence[float]]) -> None:
        """One round settles it if neither arm has a lump at all. Otherwise two must agree, and most."""
        margin = max((self.question.far - self.question.allowed) / 2, _LEAST_MARGIN)
        insort(self._gaps, gap)
        if self._agreement < 2 and abs(gap) <= margin:
            smooth = all(abs(self._log_mean(arm) - log(median(arm))) <= margin for arm in arms)
            self._agreement += 2 if smooth else 1
        # Under a bound of zero, no slice may be overlooked.
        admits_some = self.question.allowed != log(0)
        self.even = admits_some and self._agreement >= 2 and abs(_middle(self._gaps)) <= margin

    def _log_mean(self, readings: Sequence[float]) -> float:
        """Slices do equal work, so rates average harmonically."""
        if self.question.sign < 0:
            return -log(math.fsum(1 / max(rate, _ZERO) for rate in readings) / len(readings))
        return log(math.fsum(readings) / len(readings))

    def _decide(self, rounds: int) -> Decision:
        question, series = self.question, self.series
        if rounds < question.minimum_rounds:
            return "inconclusive"
        if series.mean > question.allowed + _TIE:
            if series.mean - series.half_width(question.risk / question.judged, rounds) > question.near:
                return "failed"
        elif series.mean + series.half_width(question.risk, rounds) <= question.far + _TIE:
            # A reading of zero has no true logarithm, and would outweigh any number of rounds past the limit.
            zeros = series.worst - series.best > -log(_ZERO) / 4
            if not zeros or series.worst <= question.allowed + _TIE:
                return "passed"
        return "inconclusive"
