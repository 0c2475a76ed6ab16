import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.cases.open_case import open_case
from Testing.commands import diameter
from Testing.folders import contents
from Testing.Lib.imaging.exports import noise, series, write
from Testing.shapes import dice
from Testing.small_case import BALL, ball_image, make_small_case


@pytest.fixture
def case(tmp_path):
    return make_small_case(tmp_path / "case", ("2024-02-01", "2024-06-01"), ("arterial", "portal")).folder


def test_import_prints_the_agreed_json_and_adds_nothing_twice(command, phantom_export, tmp_path):
    before = contents(phantom_export)
    found = json.loads(command("import", phantom_export, "--case", tmp_path / "case", "--json"))
    assert [exam["date"] for exam in found["exams"]] == ["2024-02-14", "2024-06-12"]
    for exam in found["exams"]:
        assert [image["phase"] for image in exam["images"]] == ["precontrast", "arterial", "portal", "delayed"]
        assert all(Path(image["path"]).is_absolute() and Path(image["path"]).is_file() for image in exam["images"])
    again = json.loads(command("import", phantom_export, "--case", tmp_path / "case", "--json"))
    assert (again["exams"], len(again["skipped"])) == (found["exams"], 8)
    assert contents(phantom_export) == before


def test_a_case_kept_inside_its_export_is_not_imported_into_itself(command, tmp_path):
    write(tmp_path, series(noise(), name="portal"))
    for _ in range(2):
        found = json.loads(command("import", tmp_path, "--case", tmp_path / "case", "--json"))
    assert [len(exam["images"]) for exam in found["exams"]] == [1]


def test_a_late_series_joins_its_exam(command, tmp_path):
    write(tmp_path / "a", series(noise(1), 2, "portal", AcquisitionTime="100110"))
    write(tmp_path / "b", series(noise(2), 1, "arterial", AcquisitionTime="100025"))
    command("import", tmp_path / "a", "--case", tmp_path / "case")
    (exam,) = json.loads(command("import", tmp_path / "b", "--case", tmp_path / "case", "--json"))["exams"]
    assert [image["phase"] for image in exam["images"]] == ["arterial", "portal"]


@pytest.mark.parametrize("other", [{"PatientID": "P2"}, {"PatientName": "Roe^Rita"}])
def test_two_patients_enter_one_case_only_when_confirmed(command, refusal, tmp_path, other):
    write(tmp_path / "both" / "a", series(noise(1)))
    write(tmp_path / "both" / "b", series(noise(2), StudyInstanceUID="1.2.3", **other))
    message = refusal("import", tmp_path / "both", "--case", tmp_path / "case")
    assert "--same-patient" in message
    assert "Doe" not in message
    assert not (tmp_path / "case").exists()
    command("import", tmp_path / "both" / "a", "--case", tmp_path / "case")
    assert "--same-patient" in refusal("import", tmp_path / "both" / "b", "--case", tmp_path / "case")
    command("import", tmp_path / "both" / "b", "--case", tmp_path / "case", "--same-patient")
    assert len(open_case(tmp_path / "case").case.exams) == 2


def truncated(path):
    sitk.WriteImage(ball_image(), path)
    path.write_bytes(path.read_bytes()[:9000])


def with_nan(path):
    image = sitk.Cast(ball_image(), sitk.sitkFloat32)
    image[1, 2, 3] = np.nan
    sitk.WriteImage(image, path)


def escaping_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("../escaped.dcm", "x")


def huge_header(path):
    path.write_text("NRRD0004\ntype: short\ndimension: 3\nsizes: 40000 40000 40000\nendian: little\nencoding: raw\n\n")


BAD_FILES = {
    "truncated.nii.gz": truncated,
    "truncated.nrrd": truncated,
    "truncated.mha": truncated,
    "empty.nrrd": Path.touch,
    "4d.nii": lambda path: sitk.WriteImage(sitk.JoinSeries([ball_image()] * 2), path),
    "nan.nrrd": with_nan,
    "nan.nii.gz": with_nan,
    "escaping.zip": escaping_zip,
    "huge.nrrd": huge_header,
    "missing.nrrd": lambda path: None,
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_input_gets_one_message_with_the_file_and_changes_nothing(refusal, case, tmp_path, name):
    path, good = tmp_path / name, case / "images" / "exam1" / "image1.nrrd"
    BAD_FILES[name](path)
    before = contents(tmp_path)
    for arguments in (
        ("import", path, "--case", case),
        ("import", path, "--case", tmp_path / "new"),
        ("segment", path, diameter(*BALL), "-o", tmp_path / "mask.nrrd"),
        ("register", good, path, "-o", tmp_path / "registration"),
        ("features", good, path, "--modality", "mr", "-o", tmp_path / "features.csv"),
        ("read", case, "--outline", path),
    ):
        assert name in refusal(*arguments)
    assert contents(tmp_path) == before


def test_a_mask_from_elsewhere_and_a_caliper_outside_the_image_are_refused(refusal, case, tmp_path):
    image, mask = case / "images" / "exam1" / "image1.nrrd", ball_image() < 300
    mask.SetOrigin((0, 0, 400))
    sitk.WriteImage(mask, tmp_path / "elsewhere.nrrd")
    before, outside = contents(tmp_path), diameter(BALL[0], (62, 50, 400))
    assert "elsewhere.nrrd" in refusal(
        "features", image, tmp_path / "elsewhere.nrrd", "--modality", "mr", "-o", tmp_path / "f.csv"
    )
    assert "image1.nrrd" in refusal("segment", image, outside, "-o", tmp_path / "mask.nrrd")
    assert "outside the portal venous image" in refusal("read", case, outside)
    assert contents(tmp_path) == before


def test_read_takes_one_named_segment_of_a_mask_drawn_elsewhere(command, refusal, case, tmp_path):
    mask = sitk.Image(80, 80, 40, sitk.sitkUInt8)
    mask.SetSpacing(ball_image().GetSpacing())
    mask[30:50, 36:44, 18:22], mask[5:9, 5:9, 5:9] = 3, 7
    sitk.WriteImage(mask, tmp_path / "labels.nii.gz")
    outline = ("read", case, "--outline", tmp_path / "labels.nii.gz", "--size-from-outline")
    assert "several segments" in refusal(*outline)
    assert "no segment 5" in refusal(*outline, "--segment", 5)
    (observation,) = json.loads(command(*outline, "--segment", 3, "--json"))["observations"]
    assert 25 <= observation["size_mm"] <= np.hypot(25, 10)


def test_import_refuses_a_folder_that_holds_something_else(refusal, phantom_export, tmp_path):
    (tmp_path / "thesis.txt").touch()
    assert "neither a case nor an empty folder" in refusal("import", phantom_export, "--case", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--size", 12, "--answer", "aphe=bright"), "the choices are none, nonrim, rim, unsure"),
        (("--size", 12, "--answer", "washout=arterial"), "after the arterial phase"),
        (("--size", 12, "--answer", "colour=red"), "no question 'colour'"),
        (("--answer", "aphe=rim"), "--observation"),
        (("--observation", 7, "--usual"), "no observation 7"),
        (("--patient", "cirrhosis=yes", "--size", "nan"), "not possible"),
        (("--patient", "laboratory=albumin:4.1 g/L"), "Is the unit right"),
        (("--agent", "iodinated"), "MRI does not use"),
        (("--exam", "2024-02-01", "--register"), "no exam dated before"),
        ((diameter(*BALL), "--same-as", 9), "no observation 9"),
        (("--phase", "image9=portal"), "no image 'image9'"),
    ],
)
def test_read_saves_nothing_unless_all_of_it_is_valid(refusal, case, arguments, cause):
    before = contents(case)
    assert cause in refusal("read", case, *arguments)
    assert contents(case) == before


def test_read_follows_an_observation_over_two_exams(command, case):
    command("read", case, "--exam", "2024-02-01", "--size", 16, "--patient", "cirrhosis=yes")
    command(
        "read",
        case,
        diameter(*BALL),
        "--liver-segment",
        "VI",
        "--patient",
        "age_years=58",
        "laboratory=bilirubin:1 mg/dL,albumin:40 g/L",
    )
    answers = ("is_mass=yes", "aphe=nonrim", "washout=none", "capsule=unsure")
    state = json.loads(
        command("read", case, "--observation", 2, "--same-as", 1, "--usual", "--answer", *answers, "--json")
    )
    (observation,) = state["observations"]
    assert [observation[name] for name in ("observation", "liver_segment", "change_percent", "lirads_category")] == [
        1,
        "VI",
        50,
        "LR-5",
    ]
    assert state["laboratory_scores"]["albi_grade"] == 2
    assert "Still to answer: washout" in command("read", case, "--observation", 1, "--answer", "washout=")


def test_no_output_replaces_a_file_of_a_case_or_an_input(refusal, case, tmp_path):
    image, other = case / "images" / "exam1" / "image1.nrrd", case / "images" / "exam1" / "image2.nrrd"
    assert "file of the case itself" in refusal("report", case, "-o", case / "case.json")
    assert "file of the case itself" in refusal("segment", image, diameter(*BALL), "-o", other)
    (tmp_path / "resampled.nrrd").write_bytes(other.read_bytes())
    assert "would be overwritten" in refusal("register", image, tmp_path / "resampled.nrrd", "-o", tmp_path)


def test_a_mistyped_reader_is_not_reported_as_a_negative_exam(command, refusal, case):
    command("read", case, "--size", 12)
    assert "--reader reader1 --round 1" in refusal("report", case, "--reader", "raeder1")


def test_nameless_files_and_dicom_share_a_case_only_when_confirmed(command, refusal, tmp_path):
    write(tmp_path / "dicom", series(noise(), name="portal"))
    sitk.WriteImage(ball_image(), tmp_path / "portal.nrrd")
    sources = [tmp_path / "dicom", tmp_path / "portal.nrrd"]
    for name, (first, second) in {"one": sources, "other": sources[::-1]}.items():
        command("import", first, "--case", tmp_path / name)
        assert "--same-patient" in refusal("import", second, "--case", tmp_path / name)
        command("import", second, "--case", tmp_path / name, "--same-patient")


def test_laboratory_values_add_up_and_an_outside_size_can_be_removed(command, case):
    command(
        "read", case, "--size", 20, "--outside-size", "2024-04-01=10", "--patient", "laboratory=bilirubin:10 umol/L"
    )
    arguments = (
        "--observation",
        1,
        "--outside-size",
        "2024-04-01=",
        "--patient",
        "laboratory=albumin:40 g/L",
        "--json",
    )
    state = json.loads(command("read", case, *arguments))
    assert (state["laboratory_scores"]["albi"], state["observations"][0]["prior_size_mm"]) == (
        pytest.approx(-2.74),
        None,
    )


def test_register_writes_a_transform_from_fixed_to_moving_and_carries_an_outline(command, phantom, tmp_path):
    truth, prior = phantom.current.lesions[2], phantom.prior.lesions[2]
    files = {
        "now": phantom.current.images["portal"],
        "before": phantom.prior.images["portal"],
        "liver": phantom.current.liver,
        "cyst": truth.mask,
    }
    now, before, liver, cyst = paths = [tmp_path / f"{name}.nrrd" for name in files]
    for path, image in zip(paths, files.values(), strict=True):
        sitk.WriteImage(image, path)
    assert json.loads(
        command("register", now, before, "--mask", liver, "--carry", cyst, "-o", tmp_path / "out", "--json")
    )["ok"]
    point = truth.caliper[0]
    assert sitk.ReadTransform(tmp_path / "out" / "transform.h5").TransformPoint(point) == pytest.approx(
        phantom.to_prior(point), abs=1.5
    )
    assert sitk.ReadImage(tmp_path / "out" / "resampled.nrrd").GetOrigin() == files["now"].GetOrigin()
    carried, expected = (
        sitk.GetArrayFromImage(each) > 0 for each in (sitk.ReadImage(tmp_path / "out" / "carried.seg.nrrd"), prior.mask)
    )
    assert dice(carried, expected) > 0.75


def test_a_failed_registration_ends_with_status_2(refusal, phantom, tmp_path):
    sitk.WriteImage(phantom.current.images["portal"], tmp_path / "liver.nrrd")
    sitk.WriteImage(ball_image(), tmp_path / "ball.nrrd")
    assert "failed; do not use it" in refusal(
        "register", tmp_path / "liver.nrrd", tmp_path / "ball.nrrd", "-o", tmp_path / "out"
    )
    assert json.loads((tmp_path / "out" / "quality.json").read_text())["ok"] is False


def test_the_livers_weights_are_not_fetched_without_consent(refusal, command, shared_data, tmp_path, monkeypatch):
    monkeypatch.setenv("RADIOMICS_HCC_CACHE", str(tmp_path / "cache"))
    folder = shared_data / "segmentations" / "totalsegmentator"
    segment = ("segment", folder / "example_mr_sm.nii.gz", "--liver", "-o", tmp_path / "liver.nrrd")
    assert "--modality" in refusal(*segment)
    assert "--yes" in refusal(*segment, "--modality", "mr")
    command(*segment, "--totalsegmentator", folder / "example_seg_mr.nii.gz")
    expected = sitk.GetArrayFromImage(sitk.ReadImage(folder / "example_seg_mr.nii.gz")) == 5
    assert np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "liver.nrrd")), expected)
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("region", ["largest-slices", "rim", "parenchyma-2d", "parenchyma-3d", "controls"])
def test_regions_lie_in_the_liver(command, phantom, tmp_path, region):
    exam = phantom.current
    for name, image in {"image": exam.images["portal"], "liver": exam.liver, "lesion": exam.lesions[2].mask}.items():
        sitk.WriteImage(image, tmp_path / f"{name}.nrrd")
    masks = ("--lesion", tmp_path / "lesion.nrrd", "--liver", tmp_path / "liver.nrrd")
    command("region", region, tmp_path / "image.nrrd", *masks, "-o", tmp_path / "out.nrrd")
    found, liver, lesion = (
        sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / f"{name}.nrrd")) > 0 for name in ("out", "liver", "lesion")
    )
    assert found.any()
    assert liver[found].all()
    assert lesion[found].all() if region == "largest-slices" else not lesion[found].any()
