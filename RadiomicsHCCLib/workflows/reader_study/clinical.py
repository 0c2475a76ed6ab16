"""`clinical.json`: pathology and laboratory values, by pseudonym."""

from dataclasses import dataclass, field

from RadiomicsHCCLib.cases.study import CLINICAL_FILE, ReaderStudy
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.storage import read_record, write_record
from RadiomicsHCCLib.tables import key

FORMAT_VERSION = 1
WHOLE_PATIENT = ""


@dataclass(frozen=True)
class Clinical:
    columns: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)  # by column, case and lesion's number

    def column(self, name: str) -> str | None:
        return next((each for each in self.columns if key(each) == key(name)), None)

    def require(self, name: str) -> str:
        if (column := self.column(name)) is None:
            raise InputError(
                f"No table with the column {name} has been joined. There are: {', '.join(self.columns) or 'none'}."
            )
        return column

    def values(self, case: str, lesion: int | None = None) -> dict[str, str]:
        """Return a lesion's values, or else the patient's: from their own row, or what all their rows share."""
        values = {}
        for name, by_case in self.columns.items():
            found = by_case.get(case, {})
            stated = set(found.values()) - {""}
            shared = stated.pop() if lesion is None and len(stated) == 1 else ""
            values[name] = found.get(str(lesion), found.get(WHOLE_PATIENT, shared))
        return values

    def is_for_whole_patient(self, column: str, case: str, lesion: int) -> bool:
        return str(lesion) not in self.columns[column].get(case, {})

    def classes(self, column: str) -> list[str]:
        return sorted({text for by_lesion in self.columns[column].values() for text in by_lesion.values()} - {""})


def load_clinical(study: ReaderStudy) -> Clinical:
    path = study.folder / CLINICAL_FILE
    return read_record(path, Clinical, FORMAT_VERSION) if path.exists() else Clinical()


def save_clinical(study: ReaderStudy, clinical: Clinical) -> None:
    write_record(study.folder / CLINICAL_FILE, clinical, FORMAT_VERSION)
