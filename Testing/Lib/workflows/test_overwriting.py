"""`-o` never takes the place of an input, or of a file of a case, a study or a key."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.phantom.dicom import Identity
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting
from Testing.folders import contents
from Testing.small_study import ball, export, on_grid

FORMAT_1 = Path(__file__).parents[1] / "cases" / "released" / "format1"
QUICK = "--preset", "lifex-45"


@pytest.fixture
def folder(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "all")
    sitk.WriteImage(on_grid(np.random.default_rng(0).normal(100, 20, ball().shape)), folder / "image.mhd")
    for name in ("mask.nrrd", "second.nrrd"):
        sitk.WriteImage(on_grid(ball().view(np.uint8)), folder / name)
    (folder / "list.csv").write_text("Image,Mask,Mask 2,size\nimage.mhd,mask.nrrd,second.nrrd,~20\n", encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "name",
    [
        *("key/P001.json", "key/P009.json", "key/key.csv", "key/KEY.CSV", "key/not-imported.csv"),
        *("study/study.json", "study/Clinical.JSON", "study/cases/../clinical.json", "study/cases/P001/matches.json"),
        *("study/cases/P001/reads/a/1/finished.txt", "study/cases/P001/reads/c/1/draft.json"),
        *("study/cases/P001/thumbnails/image1.png", "case/case.json", "case/IMAGES/exam1/image1.nrrd"),
        *("case/reads/reader1/1/read.json", "case/reads/reader1/1/outlines/new.nrrd"),
        *("list.csv", "mask.nrrd", "second.nrrd", "image.mhd", "image.raw"),
    ],
)
def test_no_record_and_no_listed_file_is_overwritten(folder, refusal, name):
    before = contents(folder)
    assert "Choose another" in refusal("extract", folder / "list.csv", *QUICK, "-o", folder / name)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["study/study.json", "key/P002.json", "case/case.json", "mask.nrrd"])
def test_a_link_is_no_way_around(folder, tmp_path, name):
    (tmp_path / "file").symlink_to(folder / name)
    (tmp_path / "folder").symlink_to((folder / name).parent)
    for output in (tmp_path / "file", tmp_path / "folder" / Path(name).name):
        with pytest.raises(InputError, match="Choose another"):
            refuse_overwriting([output], [folder / "mask.nrrd"])


def test_a_model_a_table_of_labels_and_a_folders_slices_are_inputs(folder, refusal):
    export(folder / "dicom", Identity("ID-1"))
    a_slice, model, table = next((folder / "dicom").rglob("*.dcm")), folder / "model.json", folder / "list.csv"
    for run in (
        ("features", folder / "image.mhd", folder / "mask.nrrd", "--model", model, "-o", model),
        ("predict", model, table, "-o", model),
        ("extract", folder / "case", "--labels", table, "-o", table),
        ("features", a_slice.parent, folder / "mask.nrrd", "-o", a_slice),
    ):
        assert "also an input" in refusal(*run)


def test_a_studys_trained_model_is_not_overwritten_from_outside(folder, refusal):
    (trained := folder / "study" / "models" / "diagnosis").mkdir(parents=True)
    for name in ("training.json", "predictions.csv"):
        (trained / name).write_text("{}", encoding="utf-8")
    run = "predict", folder / "model.json", folder / "list.csv", "-o", trained / "predictions.csv"
    assert "of the study itself" in refusal(*run)


def test_ordinary_outputs_are_written_and_written_again(folder, command):
    for name in ("case/report.json", "case/results/a.txt", "case/reads/reader1/1/mine.txt", "reports/P001.json") * 2:
        command("report", folder / "case", "-o", folder / name)
    for name in ("study/features.csv", "key/features.csv", "image.csv") * 2:
        command("extract", folder / "list.csv", *QUICK, "--jobs", "1", "-o", folder / name)
        assert "original_firstorder" in (folder / name).read_text(encoding="utf-8")
