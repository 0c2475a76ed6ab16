"""A heat map in an exam's report."""

from collections.abc import Iterator
from dataclasses import dataclass

from RadiomicsHCCLib.models.heat import HeatMap

_ALWAYS_LISTED = 3


@dataclass(frozen=True)
class MapReport:
    record: HeatMap
    observations: tuple[int | None, ...]  # that each spot lies on

    def rows(self, threshold: float | None = None) -> list[tuple[str, str, str, str]]:
        """Rank, score, place and remark: of those at or above the threshold, and always of the highest three."""
        threshold = self.record.threshold if threshold is None else threshold
        return [
            (
                str(rank),
                f"{spot.score:.3g}",
                ", ".join(f"{mm:.0f}" for mm in spot.centre),
                "; ".join(
                    [f"observation {number}"] * bool(number) + ["below the threshold"] * (spot.score < threshold)
                ),
            )
            for rank, (spot, number) in enumerate(zip(self.record.spots, self.observations, strict=True), start=1)
            if spot.score >= threshold or rank <= _ALWAYS_LISTED
        ]

    def lines(self) -> Iterator[str]:
        record = self.record
        yield f"Heat map: {record.title}. {record.scale}"
        yield f"  {record.summary}"
        yield from (
            f"  {rank}. {score} at LPS {place} mm{remark and f' ({remark})'}"
            for rank, score, place, remark in self.rows()
        )
        yield from (f"  {line}" for line in (*record.notes, *record.card))
