"""The cache notices a change to voxels that lie apart from their header."""

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.ultrasound.readers import RfSource
from RadiomicsHCCLib.workflows.cohort.jobs import run_job
from RadiomicsHCCLib.workflows.files.measured import Measured
from RadiomicsHCCLib.workflows.ultrasound.scans import RfJob

SPACE = "space: left-posterior-superior\nspace directions: (1,0,0) (0,1,0) (0,0,1)\nspace origin: (0,0,0)\n"
NRRD = f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 6 6 4\n{SPACE}encoding: raw\n"
META = "ObjectType = Image\nNDims = 3\nDimSize = 6 6 4\nElementSpacing = 1 1 1\nElementType = MET_UCHAR\n"
SLICES = [f"data/s{index:02d}.raw" for index in range(4)]
LISTED = "".join(f"{name}\n" for name in SLICES)
HEADERS = {
    "one.nhdr": (NRRD + "data file: data/my voxels.raw\n", ["data/my voxels.raw"]),
    "spelling.nrrd": (NRRD + "DataFile: ./voxels.raw\r\n", ["voxels.raw"]),
    "list.nhdr": (NRRD + "data file: LIST\n" + LISTED, SLICES),
    "numbered.nhdr": (NRRD + "data file: data/s%02d.raw 0 3 1\n", SLICES),
    "one.mhd": (META + "ElementDataFile = data/my voxels.raw\n", ["data/my voxels.raw"]),
    "apart.mha": (META + "ElementDataFile = voxels.raw\n", ["voxels.raw"]),
    "list.mhd": (META + "ElementDataFile = LIST 2D\n" + LISTED, SLICES),
    "numbered.mhd": (META + "ElementDataFile = data/s%02d.raw 0 3 1\n", SLICES),
}


@pytest.mark.parametrize("name", HEADERS)
def test_changed_voxels_are_measured_again(name, tmp_path, command):
    header, files = HEADERS[name]
    (tmp_path / name).write_bytes(header.encode())
    (tmp_path / "data").mkdir()
    voxels = np.arange(144, dtype=np.uint8)
    sitk.WriteImage(sitk.GetImageFromArray(np.ones((4, 6, 6), np.uint8)), tmp_path / "mask.nrrd")
    (tmp_path / "params.yaml").write_text("featureClass:\n  firstorder: [Maximum]\n", encoding="utf-8")
    (tmp_path / "list.csv").write_text(f"Image,Mask,modality\n{name},mask.nrrd,ct\n", encoding="utf-8")
    options = ["--params", tmp_path / "params.yaml", "--jobs", "1", "-o", tmp_path / "out.csv"]
    for highest, is_cached in ((143, False), (143, True), (200, False)):
        voxels[-1] = highest
        for file, part in zip(files, np.split(voxels, len(files)), strict=True):
            (tmp_path / file).write_bytes(part.tobytes())
        printed = command("extract", tmp_path / "list.csv", *options)
        assert pd.read_csv(tmp_path / "out.csv")["original_firstorder_Maximum"].tolist() == [highest]
        assert ("from the cache" in printed) == is_cached


def test_so_are_those_of_an_rf_scans_mask(tmp_path, monkeypatch):
    monkeypatch.setattr(RfJob, "measure", lambda job: Measured([{"first": (tmp_path / "voxels.raw").read_text()}]))
    (tmp_path / "mask.nhdr").write_text(NRRD + "data file: voxels.raw\n", encoding="utf-8")
    job = RfJob(RfSource(tmp_path / "scan.npz"), mask=tmp_path / "mask.nhdr")
    for content in "ab":
        (tmp_path / "voxels.raw").write_text(content)
        assert run_job(job, tmp_path / "cache").rows() == [{"first": content}]
