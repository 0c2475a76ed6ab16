import json
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from RadiomicsHCCLib.cases.lock import locked
from RadiomicsHCCLib.cases.matches import Lesion, Matches, Member, load_matches, save_matches
from RadiomicsHCCLib.cases.read import Caliper
from RadiomicsHCCLib.cases.reading import ChangedElsewhereError, open_reading, save
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows import editing, outlining
from Testing.folders import ROOT, contents
from Testing.small_case import BALL, make_small_case


@pytest.fixture
def reading(tmp_path):
    opened = make_small_case(tmp_path / "case", phases=("arterial", "portal"))
    caliper = Caliper("image2", *BALL)
    changed = editing.measure(editing.add_observation(opened, "exam1")[0], 1, caliper)
    return save(opened, outlining.attach(changed, 1, outlining.draw_outline(changed, 1, caliper)))


def python(code, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], cwd=ROOT, text=True, **options)


def test_a_case_can_be_moved(reading, tmp_path):
    moved = open_reading(shutil.move(reading.folder, tmp_path / "Überführt mit Leerzeichen"))
    assert (moved.case, moved.read) == (reading.case, reading.read)
    assert moved.mask(moved.read.observation(1).on("exam1").outline).GetSize() == (80, 80, 40)
    assert str(tmp_path) not in "".join(path.read_text() for path in moved.folder.rglob("*.json"))


def test_readers_and_rounds_neither_see_nor_overwrite_each_other(reading):
    others = [open_reading(reading.folder, *names) for names in (("Émile B", "1"), ("reader1", "EASL"))]
    for other in others:
        assert other.read.observations == ()
        save(other, editing.answer(editing.add_observation(other, "exam1")[0], 1, "exam1", comment=other.read.round))
    assert open_reading(reading.folder).read == reading.read
    assert open_reading(reading.folder, "émile b").read.observation(1).on("exam1").answers.comment == "1"


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\\b", "CON", "end.", "x" * 41])
def test_reader_names_that_are_no_folder_names_are_refused(reading, name):
    with pytest.raises(InputError, match="cannot name a reader"):
        open_reading(reading.folder, name)


def test_matches_between_readers_are_a_file_of_their_own(reading):
    members = (Member("reader1", "1", 1), Member("reader2", "1", 3))
    save_matches(reading.folder, Matches((Lesion(1, members),)))
    assert load_matches(reading.folder).lesions[0].members == members
    with pytest.raises(InputError, match="two lesions"):
        Matches((Lesion(1, members), Lesion(2, members[:1])))


@pytest.mark.parametrize("file", ["case.json", "reads/reader1/1/read.json"])
def test_a_newer_format_is_refused_untouched(reading, file):
    path = reading.folder / file
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    before = contents(reading.folder)
    with pytest.raises(InputError, match="format version 99"):
        open_reading(reading.folder)
    with pytest.raises(InputError, match="format version 99"):
        save(reading, editing.assign_phase(editing.state_size(reading, 1, "exam1", 9), "image1", Phase.DELAYED))
    assert contents(reading.folder) == before


@pytest.mark.parametrize(("old", "new"), [('"size_mm": 24.0', '"size_mm": "24"'), ('"aphe"', '"afe"'), ("}\n", "")])
def test_a_damaged_read_is_named(reading, old, new):
    path = reading.read_folder / "read.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=r"read\.json"):
        open_reading(reading.folder)


def test_a_read_copied_from_another_patient_is_refused(reading, tmp_path):
    other = make_small_case(tmp_path / "other", phases=("portal",))
    shutil.copytree(reading.folder / "reads", other.folder / "reads")
    with pytest.raises(InputError, match="another case"):
        open_reading(other.folder)


def test_a_record_cannot_point_outside_its_folder(reading, tmp_path):
    path, victim = reading.read_folder / "read.json", tmp_path / "keep.seg.nrrd"
    victim.touch()
    (file,) = reading.read.outline_files
    path.write_text(path.read_text().replace(file, "../../../../keep.seg.nrrd"))
    damaged = open_reading(reading.folder)
    with pytest.raises(InputError, match="outside"):
        save(damaged, editing.remove_observation(damaged, 1))
    assert victim.exists()


def test_the_second_of_two_writers_is_told(reading):
    save(reading, editing.answer(reading, 1, "exam1", comment="first"))
    with pytest.raises(ChangedElsewhereError):
        save(reading, editing.answer(reading, 1, "exam1", comment="second"))
    save(reading, editing.assign_phase(reading, "image1", Phase.DELAYED))
    with pytest.raises(ChangedElsewhereError):
        save(reading, editing.assign_phase(reading, "image2", Phase.DELAYED))
    assert open_reading(reading.folder).read.observation(1).on("exam1").answers.comment == "first"


def test_a_folder_has_one_writer_at_a_time(reading):
    with locked(reading.read_folder), pytest.raises(InputError, match="being written by another program"):
        save(reading, editing.state_size(reading, 1, "exam1", 9))


def test_an_outline_edited_in_another_program_is_no_longer_accepted(reading):
    reading = outlining.accept_outline(reading, 1, "exam1")
    outline = reading.read.observation(1).on("exam1").outline
    assert reading.is_accepted(outline)
    other = outlining.draw_outline(reading, 1, Caliper("image2", BALL[0], (55.0, 50.0, 40.0)))
    shutil.copy(reading.outline_path(other), reading.outline_path(outline))
    assert not reading.is_accepted(outline)


_KEEPS_CHANGING = """
import itertools, pathlib, sys
from RadiomicsHCCLib.cases.reading import open_reading, save
from RadiomicsHCCLib.workflows import editing, outlining
reading = open_reading(pathlib.Path(sys.argv[1]))
mask = reading.mask(reading.read.observation(1).on("exam1").outline)
for step in itertools.count(1):
    changed = outlining.attach(reading, 1, outlining.store_outline(reading, 1, "image2", mask))
    reading = save(reading, editing.answer(changed, 1, "exam1", comment=str(step)))
    print(step, flush=True)
    reading = save(reading, editing.correct_exam(reading, "exam1", age_years=step % 100))
"""


def test_killed_at_any_moment_the_case_reopens_with_at_most_the_last_change_missing(reading):
    delays = random.Random(0)
    for _ in range(20):
        with python(_KEEPS_CHANGING, reading.folder, stdout=subprocess.PIPE) as writer:
            reported = [writer.stdout.readline()]
            time.sleep(delays.uniform(0, 0.08))
            writer.send_signal(signal.SIGKILL)
            reported += writer.stdout.readlines()
        reopened = open_reading(reading.folder)
        sighting = reopened.read.observation(1).on("exam1")
        assert int(sighting.answers.comment) - int(reported[-1]) in (0, 1)
        assert reopened.mask(sighting.outline)[40, 40, 20] == 1


_CHANGES_ONCE = """
import os, pathlib, resource, sys
from RadiomicsHCCLib.cases.reading import open_reading, save
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows import editing, outlining
os.chdir(sys.argv[1])
reading = open_reading(pathlib.Path("."))
mask = reading.mask(reading.read.observation(1).on("exam1").outline)
{obstacle}
for change in (
    lambda: editing.state_size(reading, 1, "exam1", 9),
    lambda: outlining.attach(reading, 1, outlining.store_outline(reading, 1, "image2", mask)),
):
    try:
        save(reading, change())
    except InputError as error:
        print(error)
"""


@pytest.mark.parametrize(
    "obstacle",
    [
        "resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))",  # writes fail part-way, as on a full disk
        "os.getuid() or os.setuid(65534)",  # permissions do not bind root
    ],
)
def test_a_full_disk_or_read_only_folder_gives_a_message_and_keeps_the_old_files(reading, tmp_path, obstacle):
    before = contents(reading.folder)
    if "setuid" in obstacle:
        for parent in tmp_path, *tmp_path.parents[:2]:
            parent.chmod(0o755)
        for path in reading.folder.rglob("*"):
            path.chmod(0o555)
    with python(_CHANGES_ONCE.format(obstacle=obstacle), reading.folder, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.read().count("could not be written") == 2
    assert contents(reading.folder) == before
