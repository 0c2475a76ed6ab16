"""Wall time and peak memory of each step that a user takes, by command and from Python, on a small and a large input.

Each is a process of its own, so starting and importing count. Name parts to run only those: case, files, tables.
"""

import shlex
import shutil
import sys
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.cases.open_case import open_case, save
from RadiomicsHCCLib.features.compiling import compile_kernels
from RadiomicsHCCLib.phantom import speckle
from RadiomicsHCCLib.workflows.case import editing, outlining
from Testing.benchmarks.large_ct import write_large_ct
from Testing.benchmarks.measuring import Used, data_folder, python_measured, run_parts
from Testing.benchmarks.two_date_mri import write_two_date_mri
from Testing.image_lists import write_list
from Testing.Lib.studies.cohort_tables import cohort, study

OBSERVATIONS = 25
# A line of 30 mm in the liver of the real scan. What it crosses does not matter to the time.
START, END = (-112.0, -5.0, -150.0), (-82.0, -5.0, -150.0)
LINE = "--diameter=" + ",".join(map(str, (*START, *END)))
CASE = "hcc.open_case('case')"
PORTAL, ARTERIAL = "case/images/exam1/image3.nrrd", "case/images/exam1/image2.nrrd"
OUTCOME, TESTS = "--patient patient --positive yes", "'score', patient='patient', positive='yes'"


@dataclass(frozen=True)
class Step:
    name: str
    command: str
    python: str = ""  # the same from Python, if it has it
    prepare: Callable[[Path], object] | None = None  # what comes before it, and is not timed


def add_observations(folder: Path) -> None:
    before = opened = open_case(folder / "case")
    exam, rng = opened.case.exam(), np.random.default_rng(0)
    while len(opened.annotations.observations) < OBSERVATIONS:
        opened, number = editing.add_observation(opened, exam.id)
        centre, half = np.add(START, END) / 2 + rng.uniform(-30, 30, 3), (rng.uniform(5, 15), 0, 0)
        caliper = Caliper(exam.reference_image.id, tuple((centre - half).tolist()), tuple((centre + half).tolist()))
        opened = editing.answer_as_usual(editing.measure(opened, number, caliper), number, exam.id)
        opened = outlining.attach(opened, number, outlining.draw_outline(opened, number, caliper))
    save(before, opened)


IMPORT = Step("Import a four-phase CT", "import ../ct --case case", "hcc.import_case('../ct', 'case')")
CASE_STEPS = (
    Step("Import a two-date MRI", "import ../mri --case mri", "hcc.import_case('../mri', 'mri')"),
    IMPORT,
    Step("Add a prior", "import ../../real --case case", "hcc.import_case('../../real', 'case')"),
    Step("Confirm the phases", "read case --confirm", f"{CASE}.confirm_proposals()"),
    Step("Measure and outline", f"read case {LINE}"),
    Step("Correct the outline", "read case --observation 1 --edge=-97,12,-150"),
    Step("Answer", "read case --observation 1 --usual --answer aphe=nonrim"),
    Step("Plot the enhancement", "read case --enhancement"),
    Step("Register the prior", "read case --register", f"{CASE}.proposed_caliper(1)"),
    Step("Align the phases", "read case --align-phases"),
    Step("Answer after that", "read case --observation 1 --answer washout=portal"),
    Step("Undo", "read case --undo"),
    Step(
        "Subtract", "read case --subtract", f"[{CASE}.subtraction(each) for each in ('arterial', 'portal', 'delayed')]"
    ),
    Step("Measure the liver", "read case --liver-volume --yes", f"{CASE}.liver_volumes(download=True)"),
    Step("Map the liver", "map case", f"{CASE}.heat_map()"),
    Step(f"Report {OBSERVATIONS} observations", "report case -o a.txt", f"{CASE}.report_text()", add_observations),
    Step("… as a page", "report case -o a.html", f"{CASE}.write_report('a.html')"),
    Step("… as DICOM", "report case --dicom pacs", f"{CASE}.write_dicom('pacs')"),
)
FILE_STEPS = (
    Step(
        "`segment` a lesion",
        f"segment {PORTAL} {LINE} -o lesion.seg.nrrd",
        f"sitk.WriteImage(hcc.outline_lesion('{PORTAL}', {START}, {END}), 'lesion.seg.nrrd', True, 1)",
        lambda folder: run(IMPORT.command, folder),
    ),
    Step(
        "`segment` the liver",
        f"segment {PORTAL} --liver --yes -o liver.seg.nrrd",
        f"sitk.WriteImage(hcc.outline_liver('{PORTAL}', download=True), 'liver.seg.nrrd', True, 1)",
    ),
    Step("`region`, a rim", f"region rim {PORTAL} --lesion lesion.seg.nrrd --liver liver.seg.nrrd -o rim.seg.nrrd"),
    Step("`register`", f"register {PORTAL} {ARTERIAL} -o registered", f"hcc.register('{PORTAL}', '{ARTERIAL}')"),
    Step(
        "`features`, 1132",
        f"features {PORTAL} lesion.seg.nrrd --preset pyradiomics-1132 -o features.csv",
        f"hcc.extract('{PORTAL}', 'lesion.seg.nrrd')",
    ),
    Step("`feature-map`", f"feature-map {PORTAL} lesion.seg.nrrd --params ../../params.yaml --radius 2 -o maps"),
    Step("`study import`", "study import study ../ct --key key", "", lambda at: run("study new study --readers A", at)),
)
TABLE_STEPS = (
    Step(
        "`extract`, 1132",
        "extract ../cohort/list.csv --preset pyradiomics-1132 --modality mr -o features.csv",
        "hcc.extract_cohort('../cohort/list.csv', settings='pyradiomics-1132', modality='mr')",
    ),
    Step(
        "`train`",
        f"train ../table.csv --recipe general --label outcome {OUTCOME} -o model",
        "hcc.train('../table.csv', 'outcome', recipe='general', patient='patient', positive='yes').save('model')",
    ),
    Step(
        "`predict`",
        "predict model/model.json ../other.csv -o scores.csv",
        "hcc.load_model('model/model.json').predict('../other.csv')",
    ),
    Step(
        "`validate`",
        f"validate model/model.json ../other.csv --label outcome {OUTCOME} -o valid",
        "hcc.validate('model/model.json', '../other.csv', 'outcome', patient='patient', positive='yes').save('valid')",
    ),
    Step(
        "`compare`",
        f"compare ../reads.csv --truth outcome --tests score {OUTCOME} -o compared",
        f"hcc.compare('../reads.csv', 'outcome', {TESTS}).save('compared')",
    ),
    Step(
        "`agreement`",
        "agreement ../reads.csv --readers first second --patient patient",
        "hcc.agreement('../reads.csv', ['first', 'second'], patient='patient')",
    ),
    Step("`score`", "score ../findings.csv -o scored.csv", "hcc.score('../findings.csv')"),
    Step("`rf`", "rf ../rf.npz -o maps"),
)
ROWS: dict[str, list[Used | None]] = {}


def run(command: str, folder: Path) -> Used:
    return python_measured("-m", "RadiomicsHCCLib", *shlex.split(command), folder=folder)


def measure(steps: Sequence[Step], inputs: Path) -> None:
    """Take the steps in turn by command, and then in another folder from Python."""
    for way in ("command", "Python"):
        (folder := inputs / way).mkdir()
        for step in steps:
            if step.prepare:
                step.prepare(folder)
            if way == "command":
                used: Used | None = run(step.command, folder)
            elif step.python:
                sitk = "import SimpleITK as sitk; " if "sitk" in step.python else ""
                used = python_measured("-c", f"import RadiomicsHCCLib as hcc; {sitk}{step.python}", folder=folder)
            else:
                if step in CASE_STEPS:  # Later steps build on it.
                    run(step.command, folder)
                used = None
            ROWS.setdefault(step.name, []).append(used)
            if used:
                print(f"{inputs.name}, {way}: {step.name}: {cell(used)}", file=sys.stderr)
        shutil.rmtree(folder)
    shutil.rmtree(inputs)


def cell(used: Used | None) -> str:
    return f"{used.elapsed_s:.1f} ({used.cpu_s:.1f}), {used.megabytes / 1000:.1f}" if used else ""


def real_ct(folder: Path) -> Path:
    with zipfile.ZipFile(data_folder() / "liver_ct_hcc" / "arterial_and_portal.zip") as archive:
        archive.extractall(folder / "real")
    return folder / "real"


def case(folder: Path) -> None:
    real, mri = real_ct(folder), data_folder() / "liver_mr_hcc" / "dicom"
    for name, slice_count, series_count in (("small", 100, 2), ("large", 700, 12)):
        write_large_ct(real, folder / name / "ct", slice_count)
        write_two_date_mri(mri, folder / name / "mri", series_count)
        measure(CASE_STEPS, folder / name)


def files(folder: Path) -> None:
    real = real_ct(folder)
    (folder / "params.yaml").write_text("setting: {binWidth: 25}\nfeatureClass: {glcm: [Contrast], firstorder: [Mean]}")
    for name, slice_count in (("small", 100), ("large", 700)):
        write_large_ct(real, folder / name / "ct", slice_count)
        measure(FILE_STEPS, folder / name)


def tables(folder: Path) -> None:
    findings = pd.read_csv(data_folder() / "criteria" / "lirads_cases.csv", dtype=str).filter(regex="^(?!expected)")
    rng = np.random.default_rng(0)
    study(cohort(), folder, "general")  # It may compile.
    for name, count in (("small", 40), ("large", 400)):
        write_list(folder / name / "cohort", count)
        for seed, file in enumerate(("table.csv", "other.csv")):
            table = cohort(count, 1132, seed, signal=0.8)
            table.assign(patient=f"{seed}" + table["patient"]).to_csv(folder / name / file, index=False)
        reads = cohort(10 * count, 3, signal=0.8).set_axis(["patient", "outcome", "score", "first", "second"], axis=1)
        reads.to_csv(folder / name / "reads.csv", index=False)
        findings.sample(10 * count, replace=True, random_state=0).to_csv(folder / name / "findings.csv", index=False)
        rf = speckle.simulate(np.full((64, 1024) if name == "small" else (256, 4096), 0.3), speckle.CURVED_PROBE, rng)
        speckle.save(rf, folder / name / "rf.npz")
        measure(TABLE_STEPS, folder / name)


if __name__ == "__main__":
    compile_kernels()  # That happens once on a machine, and is not timed here.
    run_parts(case, files, tables)
    print("Wall seconds (CPU seconds), and peak memory in GB")
    print("| Step | Small, command | Small, Python | Large, command | Large, Python |\n|---|---|---|---|---|")
    for name, row in ROWS.items():
        print(f"| {' | '.join([name, *map(cell, row)])} |")
