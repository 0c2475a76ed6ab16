"""The rows of a feature table that one job gives, with what it could not measure."""

from dataclasses import dataclass, field

from RadiomicsHCCLib.models.origin import FLAGS, REFUSED

Record = dict[str, object]


@dataclass
class Measured:
    rows: list[Record] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def refuse(self, row: Record, cause: str, about: str = "", is_failure: bool = True) -> None:
        """Add a row that says why it has no features. It stays in the table, so that a flow chart can count it."""
        self.rows.append(row | {FLAGS: REFUSED + cause})
        if is_failure:
            self.failures.append(f"{about}: {cause}" if about else cause)
