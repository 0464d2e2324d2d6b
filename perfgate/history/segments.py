"""The level beneath noisy readings, as pieces that are each flat or sloped. Pure.

1. Spikes are pulled in towards a running median, whose window grows with how common they are.
2. Moving sums at every scale propose the places where the level may change.
3. For each of a few prices of a new piece, dynamic programming finds the best pieces between those places.
4. The fit with the best penalised likelihood wins. Noise may be autocorrelated in that likelihood, so
   a machine's slow moods are not taken for changes in the code.
5. Each border must also hold against heavy tails and the noise near it, and is then placed exactly.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

QUIETEST = 1e-4
"""No reading is believed more closely than this (in logarithms, so 0.01%)."""
_LONGEST_PIECE = 400
"""In proposed places. It keeps the work linear where the level never rests."""


class Piece(NamedTuple):
    start: int
    stop: int
    sloped: bool


class Fit(NamedTuple):
    pieces: list[Piece]
    level: Floats
    jumps: list[int]
    """The starts of the pieces that do not join up with the piece before."""


def spread(deviations: Floats) -> float:
    """A standard deviation that outliers do not move."""
    return max(1.4826 * float(np.median(np.abs(deviations))), QUIETEST) if len(deviations) else QUIETEST


def fit(readings: Floats) -> Fit:
    count = len(readings)
    if count < 6:
        return Fit([Piece(0, count, False)], np.full(count, np.median(readings)), [])
    calm, shortest = _without_spikes(readings)
    noise = max(float(np.sort(np.abs(np.diff(calm)))[(count - 2) * 4 // 5]) / 1.8, QUIETEST)
    price = 2 * math.log(count) + 8
    costs = _Costs(calm, _proposals(calm, noise, shortest), shortest)
    pieces = [Piece(0, count, False)]
    best, noise_left = _badness(calm, pieces, price)
    tried, offer = pieces, 0.5 * price * noise**2
    while len(offered := costs.cheapest(offer)) > 1 or offered[0].sloped:
        if offered != tried:
            badness, left = _badness(calm, tried := offered, price)
            if badness < best:
                best, noise_left, pieces = badness, left, offered
        offer *= 2
    pieces = _sharpened(readings, calm, _confirmed(readings, calm, pieces, price), shortest)
    level = _level(calm, pieces)
    jumps = [b.start for a, b in pairwise(pieces) if _jumps(level, a, b, noise_left)]
    return Fit(pieces, level, jumps)


def _running_median(readings: Floats, half: int) -> Floats:
    middle = np.sort(sliding_window_view(readings, 2 * half + 1), axis=1)[:, half]
    return middle[np.clip(np.arange(len(readings)) - half, 0, len(middle) - 1)]


def _without_spikes(readings: Floats) -> tuple[Floats, int]:
    """The readings with spikes pulled in, and how many runs in a row are too many to be spikes."""
    count, half = len(readings), 2
    middle = _running_median(readings, half)
    off = np.abs(readings - middle)
    # What a tenth of the runs do is the noise itself: a second mode, or a coarse clock.
    reach = max(2 * spread(np.diff(readings)) / math.sqrt(2), float(np.sort(off)[(count - 1) * 9 // 10]))
    rate = max(int(np.count_nonzero(off > 2 * reach)) - 1, 0) / count
    while half < min(12, count // 6) and count * math.comb(2 * half, half) * rate ** (half + 1) > 0.002:
        half += 1
    if half > 2:
        middle = _running_median(readings, half)
    return np.clip(readings, middle - reach, middle + reach), half + 1


def _proposals(calm: Floats, noise: float, width: int) -> Ints:
    """Both ends, and in each stretch of each width the place where the means on its two sides differ most."""
    count = len(calm)
    sums = np.concatenate(([0], np.cumsum(calm - calm[0])))
    places = np.arange(1, count)
    found = [np.array([0, count])]
    while width < count:
        left, right = np.minimum(places, width), np.minimum(count - places, width)
        gap = (sums[places + right] - sums[1:-1]) / right - (sums[1:-1] - sums[places - left]) / left
        score = np.zeros(-(-count // width) * width)
        score[1:count] = gap**2 * (left * right / (left + right))
        peaks = score.reshape(-1, width).argmax(axis=1) + np.arange(0, len(score), width)
        found.append(peaks[score[peaks] > 9 * noise**2])
        width *= 2
    return np.unique(np.concatenate(found))


class _Costs:
    """The squared error of a flat and of a sloped piece between any two proposed places."""

    def __init__(self, calm: Floats, places: Ints, shortest: int) -> None:
        centred = calm - calm.mean()
        terms = np.stack((centred, centred**2, centred * np.arange(len(calm))))
        sums = np.concatenate((np.zeros((3, 1)), np.cumsum(terms, axis=1)), axis=1)[:, places]
        self.places, self.reach = places.tolist(), min(len(places) - 1, _LONGEST_PIECE)
        # Row r holds the pieces that stop at place r + 1, from the longest to the shortest.
        stops = np.arange(1, len(places))[:, None]
        starts = np.maximum(stops - np.arange(self.reach, 0, -1), 0)
        length = (places[stops] - places[starts]).astype(float)
        total, squares, moment = sums[:, stops] - sums[:, starts]
        self.flat = np.where(length < shortest, np.inf, squares - total**2 / length)
        tilt = moment - total * (places[stops] + places[starts] - 1) / 2
        gain = 12 * tilt**2 / np.maximum(length**3 - length, 1)
        self.gain = np.where(length < max(2 * shortest, 10), 0, gain)

    def cheapest(self, price: float) -> list[Piece]:
        """The pieces with the least error, where each piece and each slope costs `price`."""
        if price > self.flat[np.isfinite(self.flat)].max(initial=0) * len(self.places):
            return [Piece(0, self.places[-1], False)]
        sloped = self.gain > 1.2 * price
        cost = self.flat + price - np.where(sloped, self.gain - 1.2 * price, 0)
        best = np.full(self.reach + len(cost), np.inf)
        best[self.reach - 1] = 0
        choices = []
        for row, costs in enumerate(cost):
            totals = best[row : row + self.reach] + costs
            choices.append(choice := int(totals.argmin()))
            best[row + self.reach] = totals[choice]
        pieces, stop = [], len(cost)
        while stop > 0:
            start = max(stop - self.reach + choices[stop - 1], 0)
            pieces.append(Piece(self.places[start], self.places[stop], sloped[stop - 1, choices[stop - 1]]))
            stop = start
        return pieces[::-1]


def _line(calm: Floats, piece: Piece, start: int, stop: int) -> Floats:
    """A piece's least-squares line, drawn from `start` to `stop`."""
    own, centre = calm[piece.start : piece.stop], (piece.start + piece.stop - 1) / 2
    mean = own.sum() / len(own)
    if not piece.sloped:
        return np.full(stop - start, mean)
    slope = 12 * ((np.arange(piece.start, piece.stop) - centre) * own).sum() / (len(own) ** 3 - len(own))
    return np.asarray(mean + slope * (np.arange(start, stop) - centre))


def _level(calm: Floats, pieces: list[Piece]) -> Floats:
    return np.concatenate([_line(calm, piece, piece.start, piece.stop) for piece in pieces])


def _badness(calm: Floats, pieces: list[Piece], price: float) -> tuple[float, float]:
    """Twice the negative log-likelihood plus the price of the pieces, and the noise that they leave."""
    rest = calm - _level(calm, pieces)
    count = len(rest)
    floor = count * QUIETEST**2
    squares = float((rest**2).sum()) + floor
    memory = _memory(rest)
    surprises = float(((rest[1:] - memory * rest[:-1]) ** 2).sum() + rest[0] ** 2) + floor
    parts = len(pieces) - 1 + 1.2 * sum(piece.sloped for piece in pieces)
    fitted = min(count * math.log(squares), count * math.log(surprises) + 4)
    return fitted + price * parts, math.sqrt(squares / count)


def _surprise(deviations: Floats, noise: float) -> Floats:
    """Twice the negative log-likelihood of each deviation under Student's t with 4 degrees of freedom."""
    return 5 * np.log1p((deviations / (1.6 * noise)) ** 2)


def _confirmed(readings: Floats, calm: Floats, pieces: list[Piece], price: float) -> list[Piece]:
    """The pieces, without the borders that heavy tails or the noise of their own neighbourhood explain."""
    rest = calm - _level(calm, pieces)
    done = pieces[:1]
    for after in pieces[1:]:
        while done and not (done[-1].sloped or after.sloped):
            before, both = done[-1], Piece(done[-1].start, after.stop, False)
            shorter = min(before, after, key=lambda piece: piece.stop - piece.start)
            noise = max(
                _size(rest[max(shorter.start - 20, 0) : shorter.stop + 20]),
                _size(rest[shorter.start : shorter.stop]),
            )
            apart, together = (
                _surprise(readings[both.start : both.stop] - _level(calm, parts), noise).sum()
                for parts in ([before, after], [both])
            )
            # The longer the history and the shorter the piece, the more chances noise had to make it.
            caution = 1 + min(len(calm) / 300, 1) * (0.4 + 4 / (shorter.stop - shorter.start))
            if together - apart > price * caution:
                break
            done.pop()
            after = both
        done.append(after)
    return done


def _sharpened(readings: Floats, calm: Floats, pieces: list[Piece], shortest: int) -> list[Piece]:
    """Each border moved to its most credible place, given the memory, size and shape of the noise."""
    if len(pieces) == 1:
        return pieces
    level = _level(calm, pieces)
    rest, raw = calm - level, readings - level
    memory = _memory(rest)
    memory *= memory > 3 / math.sqrt(len(rest))
    size = _size(rest[1:] - memory * rest[:-1])
    surprise = _learned((raw[1:] - memory * raw[:-1]) / size)
    done = pieces[:1]
    for after in pieces[1:]:
        before = done.pop()
        low = max(before.start + shortest, after.start - 20)
        high = min(after.stop - shortest, after.start + 20) + 1
        local = size * _size(rest[max(after.start - 40, 0) : after.start + 40]) / _size(rest)
        old, new = (readings[low - 1 : high] - _line(calm, each, low - 1, high) for each in (before, after))
        stays, crosses, moved = (
            surprise((now[1:] - memory * then[:-1]) / local)
            for then, now in ((old, old), (old, new), (new, new))
        )
        loss = (np.cumsum(stays - moved) - stays + crosses) / 2
        belief = np.cumsum(np.exp(loss.min() - loss))
        border = low + int(np.searchsorted(belief, belief[-1] / 2))
        done += [before._replace(stop=border), after._replace(start=border)]
    return done


def _learned(noise: Floats) -> Callable[[Floats], Floats]:
    """`_surprise` for noise of size 1, bent to the skew or second mode that these samples show."""
    grid = np.linspace(-6, 6, 97)
    counts = np.bincount(np.rint(8 * noise[np.abs(noise) < 6]).astype(int) + 48, minlength=97)
    seen = np.convolve(counts, np.hanning(9) / 4, "same")
    expected = np.exp(-_surprise(grid, 1) / 2)
    bend = -2 * np.log(seen / (30 * expected / expected.sum()) + 1)
    return lambda deviations: _surprise(deviations, 1) + np.interp(deviations, grid, bend, 0, 0)


def _size(deviations: Floats) -> float:
    return max(math.sqrt(float((deviations**2).sum()) / len(deviations)), QUIETEST)


def _memory(rest: Floats) -> float:
    """How much of one run's deviation is still there in the next."""
    return min(max(float((rest[1:] * rest[:-1]).sum()) / (len(rest) * _size(rest) ** 2), 0), 0.9)


def _jumps(level: Floats, before: Piece, after: Piece, noise: float) -> bool:
    """Whether two pieces are apart, and do not only meet at an angle."""
    if not (before.sloped or after.sloped):
        return True
    doubt = sum((4 if piece.sloped else 1) / (piece.stop - piece.start) for piece in (before, after))
    at = after.start
    slopes = abs(level[at - 1] - level[at - 2]) + abs(level[at + 1] - level[at])
    return bool(abs(level[at] - level[at - 1]) > 4.5 * noise * math.sqrt(doubt) + 2 * slopes)
