"""Subtractions and the confirming of proposals, on one date of the phantom's full protocol."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

import RadiomicsHCCLib as hcc
from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.cases.open_case import open_case, save
from RadiomicsHCCLib.cli.main import main
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging import subtraction
from RadiomicsHCCLib.imaging.checks import unreadable_voxels
from RadiomicsHCCLib.imaging.found import Confidence, PhaseProposal
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.imaging.image_file import ImageFile
from RadiomicsHCCLib.phantom.dicom import write_protocol
from RadiomicsHCCLib.phantom.protocol import make_protocol_patient
from RadiomicsHCCLib.registration.result import Quality, Registration, save_registration
from RadiomicsHCCLib.terms import Agent, Modality, Phase
from RadiomicsHCCLib.workflows.case import aligning, confirming, editing, subtracting
from RadiomicsHCCLib.workflows.case.importing import Overrides, import_images
from RadiomicsHCCLib.workflows.reader_study.pseudonyms import pseudonymised

SCANNERS = "arterial − precontrast, scanner's"


@pytest.fixture(scope="module")
def patient():
    return make_protocol_patient(small=True)


@pytest.fixture(scope="module")
def export(patient, tmp_path_factory):
    folder = tmp_path_factory.mktemp("protocol")
    write_protocol(patient, folder)
    import_images([folder / "2024-06-12"], folder / "case")
    return folder / "2024-06-12"


@pytest.fixture
def opened(export, tmp_path):
    return open_case(shutil.copytree(export.parent / "case", tmp_path / "case"))


def labels(opened):
    return [each.label for each in subtracting.subtractions(opened, opened.case.exam())]


def store_true_motion(opened, patient):
    """Stand in for the registration with each breath-hold's true shift at the liver."""
    exam, spot = opened.case.exam(), (-90.0, 0.0, 10.0)
    for phase in (Phase.PRECONTRAST, Phase.ARTERIAL, Phase.TRANSITIONAL, Phase.HEPATOBILIARY):
        shift = sitk.TranslationTransform(3, np.subtract(patient.current.to_scan(spot, phase.value), spot).tolist())
        folder = opened.registration_folder(exam.reference_image.id, exam.image_of(phase).id)
        save_registration(Registration(shift, Quality(ok=True)), folder)


def test_the_protocol_is_sorted_and_its_subtraction_moves_with_the_arterial_image(opened, patient):
    exam = opened.case.exam()
    expected = (
        "opposed_phase in_phase precontrast arterial portal transitional t2 diffusion diffusion adc hepatobiliary"
    )
    assert [image.phase for image in exam.images] == expected.split()
    found = subtracting.subtraction_of(opened, exam, Phase.ARTERIAL)
    assert (found.label, found.computed, found.moves_with) == (SCANNERS, False, exam.image_of(Phase.ARTERIAL).id)
    stored, sent = subtracting.image_of(opened, found), patient.current.images["subtraction"]
    assert np.array_equal(sitk.GetArrayFromImage(stored), sitk.GetArrayFromImage(sent))


def test_a_subtraction_cannot_be_measured_registered_or_made_a_phase(opened):
    exam = opened.case.exam()
    name = exam.subtractions[0].id
    opened, number = editing.add_observation(opened, exam.id)
    for attempt in (
        lambda: editing.measure(opened, number, Caliper(name, (-100, 48, 22), (-75, 48, 22))),
        lambda: editing.assign_phase(opened, name, Phase.ARTERIAL),
        lambda: aligning.register_images(opened, exam.reference_image.id, name),
    ):
        with pytest.raises(InputError, match="only to be looked at"):
            attempt()


def test_missing_subtractions_are_computed_and_labelled(opened, patient):
    exam = opened.case.exam()
    store_true_motion(opened, patient)
    refused = subtracting.compute_subtractions(opened, exam)
    assert labels(opened) == [SCANNERS, "portal venous − precontrast, computed", "transitional − precontrast, computed"]
    assert list(refused) == [exam.image_of(Phase.HEPATOBILIARY).id] and "acquired alike" in str(refused)
    assert not subtracting.missing(opened, exam)
    image = hcc.open_case(opened.folder).subtraction("portal")
    cyst = next(np.mean(each.caliper, axis=0) for each in patient.current.lesions if each.name == "cyst")
    in_liver, in_cyst = (Grid.centred((3, 3, 1), (2, 2, 1), at).sample(image).mean() for at in ((-120, -2, 14), cyst))
    assert in_liver == pytest.approx(385 - 230, rel=0.2) and in_cyst < in_liver / 4


def test_a_computed_subtraction_goes_when_the_precontrast_image_changes(opened, patient):
    exam = opened.case.exam()
    store_true_motion(opened, patient)
    subtracting.compute_subtractions(opened, exam)
    opened = editing.assign_phase(opened, exam.image_of(Phase.PRECONTRAST).id, Phase.UNASSIGNED)
    assert labels(opened) == ["subtraction of unknown phases, scanner's"]
    with pytest.raises(InputError, match="no precontrast"):
        subtracting.compute_subtractions(opened, opened.case.exam())


def test_a_case_of_the_last_release_gains_its_subtraction_and_keeps_the_rest(opened, export):
    saved = save(opened, confirming.confirm_proposals(opened, opened.case.exam().id)).case
    record = json.loads((opened.folder / "case.json").read_bytes())
    (opened.folder / record["exams"][0].pop("subtractions")[0]["file"]).unlink()
    source = 'series 5 "Ax T1 FS 3D arterial_SUB" (0001.dcm and 31 more)'
    old = {"format_version": 1, "skipped": [{"source": source, "reason": "Its name says that it is a subtraction."}]}
    (opened.folder / "case.json").write_text(json.dumps(record | old))
    imported = import_images([export], opened.folder)
    assert (imported.added, imported.case) == (1, saved)
    (opened.folder / saved.exam().subtractions[0].file).unlink()
    again = import_images([export], opened.folder)
    assert (again.added, again.restored, labels(open_case(opened.folder))) == (0, 1, [SCANNERS])


def test_a_study_keeps_neither_a_subtractions_name_nor_its_burnt_in_text(opened, export, tmp_path):
    (kept,) = pseudonymised(opened.case, "P001", -500, "0" * 32).exam().subtractions
    assert kept == replace(opened.case.exam().subtractions[0], description="")
    copy = shutil.copytree(export / "05", tmp_path / "marked")
    for path in copy.iterdir():
        dataset = pydicom.dcmread(path)
        dataset.BurnedInAnnotation = "YES"
        dataset.save_as(path)
    imported = import_images([export / "04", copy], tmp_path / "held", Overrides(hold_back=True))
    assert not imported.case.exam().subtractions and "burnt" in imported.held[0].reason


def test_the_voxels_say_which_images_a_subtraction_was_made_from(patient):
    images = {
        name: sitk.Cast(patient.current.images[name], sitk.sitkFloat32)
        for name in ("precontrast", "arterial", "portal")
    }
    small = {name: subtraction.comparable(image) for name, image in images.items()}
    assert subtraction.made_from(2 * (images["portal"] - images["arterial"]) + 2048, small) == ("portal", "arterial")
    assert subtraction.made_from(images["portal"] - images["precontrast"], small) == ("portal", "precontrast")
    assert subtraction.made_from(patient.current.images["t2"], small) is None


def test_an_image_that_could_not_be_read_once_is_subtracted_the_next_time(opened, patient, monkeypatch):
    def fail(*_):
        raise unreadable_voxels("The image")

    store_true_motion(opened, patient)
    with monkeypatch.context() as patched, pytest.raises(InputError, match="could not be read"):
        patched.setattr(ImageFile, "read_box", fail)
        subtracting.compute_subtractions(opened, opened.case.exam())
    subtracting.compute_subtractions(opened, opened.case.exam())
    assert "portal venous − precontrast, computed" in labels(opened)


@pytest.mark.parametrize("gain", [0.6, 1.5])
def test_mr_series_on_different_scales_are_refused_unless_the_scales_are_stated(patient, gain):
    portal, plain = (sitk.Cast(patient.current.images[name], sitk.sitkFloat32) for name in ("portal", "precontrast"))

    def difference(precontrast):
        made = subtraction.Subtracter((precontrast, None), Grid.of(portal), Modality.MR).subtract_from((portal, None))
        return sitk.GetArrayFromImage(made)

    right, scaled = difference(plain), plain * gain
    with pytest.raises(InputError, match="different scales"):
        difference(scaled)
    portal.SetMetaData("ValuesPerSignal", "1")
    scaled.SetMetaData("ValuesPerSignal", str(gain))
    assert difference(scaled) == pytest.approx(right, abs=0.01)


def test_what_the_plain_ct_does_not_cover_shows_no_enhancement():
    grid = Grid((30, 30, 10), (0, 0, 0), (2, 2, 5))
    plain = np.full((6, 30, 30), 50, np.int16)
    plain[:, :, 20:] = -2000
    pair = grid.image(np.full(grid.shape, 120, np.int16)), replace(grid, size=(30, 30, 6)).image(plain)
    made = sitk.GetArrayFromImage(
        subtraction.Subtracter((pair[1], None), grid, Modality.CT).subtract_from((pair[0], None))
    )
    assert (made[:6, :, :19] == 70).all()
    assert (made[6:] == subtraction.NOT_COVERED).all() and (made[:, :, 20:] == subtraction.NOT_COVERED).all()


def test_one_command_confirms_all_phases_and_the_agent(opened):
    assert confirming.pending(opened.case.exam()).words == "11 phases and gadoxetate"
    assert not main(["read", str(opened.folder), "--confirm"])
    exam = open_case(opened.folder).case.exam()
    assert exam.agent is Agent.GADOXETATE and all(image.phase_confirmed for image in exam.images)


def test_confirming_leaves_a_doubtful_image_without_a_phase(opened):
    exam = opened.case.exam()
    doubt = {"phase": Phase.UNASSIGNED, "proposal": PhaseProposal(Phase.PORTAL, Confidence.LOW, "")}
    images = tuple(replace(image, **doubt) if image.phase is Phase.PORTAL else image for image in exam.images)
    save(opened, editing.correct_exam(opened, exam.id, images=images))
    hcc.open_case(opened.folder).confirm_proposals()
    after = open_case(opened.folder).case.exam()
    assert after.image_of(Phase.PORTAL) is None
    assert [image.phase for image in after.images if not image.phase_confirmed] == [Phase.UNASSIGNED]


def test_slabs_leave_no_seam_where_breathing_has_moved_the_slices(monkeypatch):
    monkeypatch.setattr(subtraction, "_SLAB_SLICES", 4)
    grid, plain = Grid((12, 12, 40), (5, 5, 5), (2, 2, 2)), np.random.default_rng(0).integers(0, 200, (40, 12, 12))
    enhanced = grid.image((np.roll(plain, 10, axis=0) + 50).astype(np.int16)), sitk.TranslationTransform(3, (0, 0, 20))
    made = subtraction.Subtracter((grid.image(plain.astype(np.int16)), None), grid, Modality.CT).subtract_from(enhanced)
    voxels = sitk.GetArrayFromImage(made)
    assert (voxels[:30] == 50).all() and (voxels[30:] == subtraction.NOT_COVERED).all()
