import pytest

from RadiomicsHCCLib.cases.study import open_study
from Testing.small_study import export_cohort, pseudonyms


@pytest.fixture
def build(tmp_path, command):
    """Returns the study, and its pseudonyms in the order of the identifiers."""

    def run(count, *options):
        table, study, key = export_cohort(tmp_path / "exports", count), tmp_path / "study", tmp_path / "key"
        command("study", "new", study, "--readers", "A", "B", "--adjudicator", "C", "--aligned", *options)
        command("study", "import", study, tmp_path / "exports", "--key", key)
        command("study", "phases", study, "--confirm-agents")
        if count:
            command("study", "join", study, table, "--key", key)
        return open_study(study), pseudonyms(open_study(study), key)

    return run
