import pytest

from RadiomicsHCCLib.cases.study import open_study
from Testing.small_study import export_cohort, pseudonyms


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """Where the key of a study was last seen is noted there."""
    monkeypatch.setenv("RADIOMICS_HCC_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def join(tmp_path, command):
    """Joins a table's text to the study, choosing every column but the first. Returns what was printed."""

    def run(text, *options, status=0):
        (table := tmp_path / "more.csv").write_text(text, encoding="utf-8")
        columns = [] if "--columns" in options else ["--columns", *text.splitlines()[0].split(",")[1:]]
        return command(
            "study", "join", tmp_path / "study", table, "--key", tmp_path / "key", *columns, *options, status=status
        )

    return run


@pytest.fixture
def build(tmp_path, command):
    """Returns the study, and its pseudonyms in the order of the identifiers."""

    def run(count, *options):
        table, study, key = export_cohort(tmp_path / "exports", count), tmp_path / "study", tmp_path / "key"
        command("study", "new", study, "--readers", "A", "B", "--adjudicator", "C", "--aligned", *options)
        command("study", "import", study, tmp_path / "exports", "--key", key)
        command("study", "phases", study, "--confirm-agents")
        if count:
            command("study", "join", study, table, "--key", key, "--columns", "Diagnosis", "AFP", "Cirrhosis")
        return open_study(study), pseudonyms(open_study(study), key)

    return run
