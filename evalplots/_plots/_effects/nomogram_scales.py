"""The ticks that each scale of a nomogram may have. The layout chooses among them."""

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

import numpy as np

from evalplots._canvas.elements.rulers import Ladder, Stretch, Tick
from evalplots._plots._shared.translations import Translator
from evalplots.metrics._effects.scales import NumberScale, multiples, round_steps, round_values

# The most wanted first.
_PROBABILITIES = (0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.8, 0.4, 0.6, 0.05, 0.95, 0.01, 0.99)
_FEWEST_PROBABILITIES = 5
_MOST_STEPS = 15
_MOST_COARSE_STEPS = 3  # of a scale that needs minor ticks
_LEAST_STEP = 1.5  # in points, from a value on a curved scale to the next that is as round


def number_text(tr: Translator, value: float) -> str:
    """Write a round value with the digits that it has."""
    return tr.plain(f"{value + 0.0:.10g}")


def points_stretch(tr: Translator, most: float) -> Stretch:
    """Return a scale of points from 0 to `most`, with minor ticks."""
    ladders = []
    for step in _even_steps(most, is_whole=True):
        ticks = [Tick(100 * x / most, number_text(tr, x)) for x in multiples(step, 0, most)]
        parts = _parts_of(step)
        ladders.append(Ladder(ticks, [100 * x / most for x in multiples(step / parts, 0, most)]))
    return Stretch(0, 100, ladders)


def _even_steps(span: float, is_whole: bool) -> list[float]:
    """Return the round steps that suit a straight scale, the finest first."""
    return [step for step in round_steps(span, is_whole)[::-1] if span / step <= _MOST_STEPS]


def level_stretch(levels: Sequence[Tick]) -> Stretch:
    """Return the scale of a factor."""
    return Stretch(0, max(tick.x for tick in levels), levels=levels)


def number_stretches(tr: Translator, scale: NumberScale) -> list[Stretch]:
    """Return a numeric variable's scale, with a stretch for each part that rises or falls."""
    plateaus = scale.plateaus()
    bands = [_band_tick(tr, scale, *plateau) for plateau in plateaus]
    if math.isclose(sum(high - low for low, high in plateaus), np.ptp(scale.values), rel_tol=1e-6):
        return [level_stretch(bands)]

    def ticks(values: Iterable[float]) -> list[Tick]:
        kept = [x for x in values if not any(low <= x <= high for low, high in plateaus)]
        return [Tick(at, number_text(tr, x)) for at, x in zip(scale.at(kept), kept, strict=True)]

    stretches = []
    for low, high in scale.branches():
        start, end = scale.at([low, high])
        ends = scale.round_ends(low, high)
        if scale.is_straight:
            steps = _even_steps(high - low, scale.is_whole)
            ladders = [
                Ladder(ticks(multiples(step, low, high)), _minor_ticks(scale, step, low, high))
                for step in steps
            ]
            ladders = [ladder for ladder in ladders if len(ladder.ticks) > 1]
            stretches.append(Stretch(start, end, ladders, ticks(ends)))
            continue
        optional = [
            band for band, (first, _) in zip(bands, plateaus, strict=True) if low <= first < high
        ]
        values = round_values(low, high, scale.is_whole)
        finer = [value for value in values[3:] if _is_worth_its_digits(scale, value)]
        optional += ticks([*values[:3], *ends, *finer])
        stretches.append(Stretch(start, end, optional=optional))
    return stretches


def _minor_ticks(scale: NumberScale, step: float, low: float, high: float) -> list[float]:
    """Return the places of unlabelled ticks, if the labels are too few to read a value from."""
    finer = step / _parts_of(step)
    if high - low > _MOST_COARSE_STEPS * step or (scale.is_whole and finer % 1):
        return []
    return list(scale.at(multiples(finer, low, high)))


def _parts_of(step: float) -> int:
    """Return the number of round parts into which a round step divides."""
    return 4 if f"{step:e}".startswith("2") else 5


def _is_worth_its_digits(scale: NumberScale, value: float) -> bool:
    """Tell whether a value is round for its place, as 38 is only where one unit matters."""
    _, digits, exponent = Decimal(repr(value)).normalize().as_tuple()
    step = 10.0 ** int(exponent) * (5 if digits[-1] == 5 else 1)
    around = np.interp([value - step, value, value + step], scale.values, scale.points)
    return bool(value == 0 or np.abs(np.diff(around)).max() >= _LEAST_STEP)


def _band_tick(tr: Translator, scale: NumberScale, low: float, high: float) -> Tick:
    """Return the one tick of a stretch of values that all have the same points."""
    (x,) = scale.at([(low + high) / 2])
    if scale.is_whole:
        low, high = math.ceil(low), math.floor(high)
    low, high = float(f"{low:.4g}"), float(f"{high:.4g}")
    if low == high:
        return Tick(x, number_text(tr, low))
    return Tick(x, tr.span(number_text(tr, low), number_text(tr, high)))


def probability_stretch(
    tr: Translator, ends: Sequence[float], x_of: Callable[[float], float], mark: float | None
) -> Stretch:
    """Return a scale of the round probabilities between `ends`, which also reaches any `mark`."""
    low, high = sorted(ends)
    wanted = [p for p in _PROBABILITIES if low <= p <= high]
    if len(wanted) < _FEWEST_PROBABILITIES and low < high:
        finer = [p for p in round_values(low, high, is_whole=False) if 0 < p < 1]
        wanted = list(dict.fromkeys([*wanted, *finer]))[: 2 * _FEWEST_PROBABILITIES]
    if not wanted:
        return Stretch(0, 100)
    # The ends come first, so that the line starts and ends at a label.
    wanted = list(dict.fromkeys([min(wanted), max(wanted), *wanted]))
    ticks = [Tick(x_of(p), _probability_text(tr, p)) for p in wanted]
    reached = [tick.x for tick in ticks]
    if mark is not None:
        reached.append(mark)
    # A tenth that has no room for its label still has a tick.
    tenths = [x_of(p) for p in wanted if round(p, 1) == p]
    return Stretch(min(reached), max(reached), [Ladder([], tenths)], optional=ticks)


def _probability_text(tr: Translator, probability: float) -> str:
    """Write a round probability, as a percentage if the number format asks for those."""
    if tr.style.percent:
        return number_text(tr, 100 * probability) + "%"
    return number_text(tr, probability)
