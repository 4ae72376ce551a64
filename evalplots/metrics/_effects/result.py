"""The rows of a forest plot, and what holds for all of them."""

import math
from dataclasses import dataclass, field
from typing import Any

from evalplots._validation import listing
from evalplots.metrics._effects.fit import Design
from evalplots.metrics._effects.pooling import Pooling
from evalplots.metrics._effects.rows import Effect
from evalplots.metrics._result import Estimate, Result

POOLED = "(pooled)"  # the term of a frame's last row


@dataclass(frozen=True, repr=False, eq=False)
class Effects(Result):
    """Ratios with their intervals, as a forest plot shows them.

    Attributes
    ----------
    measure : str
        "odds ratio", "risk ratio", "rate ratio", "hazard ratio" or "mean ratio".
    rows : list of Effect
        One for each coefficient or table. Reference levels are no rows: see `Effect.reference`.
    event : str or None
        The outcome whose odds are compared, where there could be doubt.
    baseline : str or None
        The outcome that a multinomial model compares the others with.
    interactions : dict of str to float
        For each heading over subgroups, the P value of Cochran's Q between them.
    intercepts : dict
        Each single fit's intercept as an `Effect`, by the model's name; None for a lone model. Its
        ratio is the odds, rate or mean where all variables are 0 or at their reference levels.
    pooled : Estimate or None
        Under ``pool=``, the studies' ratio.
    i2, tau2 : float or None
        Under ``pool=``: I², as a proportion, and the variance between the studies' log ratios.
    """

    measure: str
    rows: list[Effect]
    event: str | None = None
    baseline: str | None = None
    _given_rows: int = 1  # the number of rows before any were left out
    # a frame's own, which may have a P value
    _headings: tuple[Effect, ...] = ()
    _designs: dict[str | None, Design] = field(default_factory=dict)  # of fitted models
    interactions: dict[str, float] = field(default_factory=dict)
    _pooling: Pooling | None = None
    # Where each row compares two arms: the unexposed and the exposed, empty if they have no names.
    _arms: tuple[str, str] | None = None
    _weighted: bool = False  # whether the counts are sums of weights
    _had_intercept: bool = False  # a frame's, which was left out
    intercepts: dict[str | None, Effect] = field(default_factory=dict, repr=False)

    @property
    def pooled(self) -> Estimate | None:
        """The pooled ratio."""
        return None if self._pooling is None else self._pooling.ratio

    @property
    def _pooled_rows(self) -> list[Effect]:
        """The studies that count in the pooled ratio."""
        return [row for row in self.rows if row.weight or math.isfinite(row._logs.value)]

    @property
    def i2(self) -> float | None:
        """The proportion of the studies' variation that is beyond chance."""
        return None if self._pooling is None else self._pooling.i2

    @property
    def tau2(self) -> float | None:
        """The variance between the studies' true log ratios."""
        return None if self._pooling is None else self._pooling.tau2

    def _exported(self) -> list[str]:
        names = super()._exported()
        if self._pooling is None:
            return names
        return [*names, "pooled", "i2", "tau2"]

    @property
    def models(self) -> list[str | None]:
        """The models' names, in order; ``[None]`` for a single one."""
        rows = sorted(self.rows, key=lambda row: row._position)
        return list(dict.fromkeys(row.model for row in rows))

    def _table(self) -> Any:
        rows = list(self.rows)
        if self._pooling is not None:
            rows.append(Effect(POOLED, self._pooling.ratio, self._pooling.p_value, term=POOLED))
        records = [self._record(row) for row in rows]

        # A column that is None or False throughout is left out.
        used = set()
        for record in records:
            used |= {key for key, cell in record.items() if cell is not None and cell is not False}
        return [{key: cell for key, cell in record.items() if key in used} for record in records]

    def _record(self, row: Effect) -> dict[str, Any]:
        """Return one row's cells by header, with all that `effects` needs to read it back."""
        ratio = row.ratio
        record: dict[str, Any] = {
            "name": row.name,
            self.measure: ratio.value,
            "low": ratio.low,
            "high": ratio.high,
        }
        record.update(row.to_dict())
        del record["ratio"], record["p_bound"]
        record.update(
            p_value=row.p_bound or row.p_value,
            ci_level=ratio.level,
            ci_method=ratio.method,
            event=self.event,
            baseline=self.baseline,
            p_interaction=self.interactions.get(row.group or ""),
            weighted=self._weighted,
            arms=" | ".join(reversed(self._arms)) if self._arms else None,
        )
        if self._pooling is not None and row.term == POOLED:
            record.update(
                pool=self._pooling.model,
                i2=self._pooling.i2,
                tau2=self._pooling.tau2,
                p_heterogeneity=self._pooling.p_heterogeneity,
                one_stage=self._pooling.is_one_stage,
            )
        return record

    def _scalars(self) -> dict[str, float]:
        ratios: dict[str, float] = {}
        for row in self.rows:
            key = "/".join(filter(None, (row.model, row.section, row.group, row.name)))
            ratios[key] = row.ratio
        return ratios

    def _summary(self) -> str:
        summary = f"{self.measure}, rows=[{listing(row.term for row in self.rows)}]"
        if self._pooling is not None:
            summary += f", pooled={self.pooled}"
        return summary
