"""A pair of exams as windows to train on: where a lesion later grew, and elsewhere in the same liver."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy.spatial import KDTree

from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.features import load_settings
from RadiomicsHCCLib.imaging.geometry import mask_points
from RadiomicsHCCLib.models.channels import BECAME_HCC, CONTROL, SAME_PATIENT
from RadiomicsHCCLib.models.origin import origin_columns
from RadiomicsHCCLib.segmentation.regions_controls import LESION_CLEARANCE_MM
from RadiomicsHCCLib.workflows.case.case_regions import CaseRegions, CaseRoi
from RadiomicsHCCLib.workflows.cohort.prediagnostic import PairJob, PrediagnosticRoi, roi_image_id
from RadiomicsHCCLib.workflows.files.measured import Measured
from RadiomicsHCCLib.workflows.heat_map.liver_windows import LiverWindows, liver_windows

IN_A_LESION, ELSEWHERE = 6, 18
"""The numbers of positive and of control windows that are sampled for each lesion."""
_VARIANCE = "original_firstorder_Variance"


def on_reference(regions: CaseRegions, exam: Exam, mask: sitk.Image) -> np.ndarray:
    """Return the points in mm, on the exam's reference image, of a mask that lies on its ROI image."""
    return mask_points(regions.on(CaseRoi(roi_image_id(exam), mask), exam.reference_image.id))


@dataclass(frozen=True)
class WindowJob(PairJob):
    def measure_sites(
        self,
        regions: CaseRegions,
        earlier: Exam,
        sites: list[PrediagnosticRoi],
        avoided: list[sitk.Image],
        measured: Measured,
    ) -> None:
        settings = load_settings(self.plan.settings, earlier.modality)
        found = liver_windows(regions, earlier, self.plan.channels, settings)
        points, random = found.points, np.random.default_rng(0)
        lesions = KDTree(np.concatenate([on_reference(regions, earlier, mask) for mask in avoided]))
        clear = np.flatnonzero(np.isinf(lesions.query(points, distance_upper_bound=LESION_CLEARANCE_MM)[0]))
        origin = origin_columns(settings, earlier.modality, earlier.agent, self.plan.channels, earlier.synthetic)
        for site in sites:
            row = {"exam": earlier.id, "observation": site.number}
            inside = _most_central(points, on_reference(regions, earlier, site.earlier.mask), random)
            if not len(inside) or len(clear) < ELSEWHERE:
                reason = "No window fits there: it lies at the liver's edge, or outside its outline."
                measured.refuse(row | {BECAME_HCC: "yes"}, reason, is_failure=False)
                continue
            chosen = np.concatenate([inside, _controls(found, clear, random)])
            values = found.features(rows=chosen)
            for at in range(len(chosen)):
                label, control = ("yes", "") if at < len(inside) else ("no", SAME_PATIENT)
                features = {name: float(column[at]) for name, column in values.items()}
                measured.rows.append({**row, BECAME_HCC: label, CONTROL: control, **features, **origin})


def _most_central(points: np.ndarray, lesion: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Sample windows from the third of the lesion's that lie nearest its centre, so that they hold mostly lesion."""
    on_it = np.flatnonzero(KDTree(lesion).query(points, distance_upper_bound=2.0)[0] <= 2.0)
    nearest = on_it[np.argsort(np.linalg.norm(points[on_it] - lesion.mean(axis=0), axis=1))]
    return random.permutation(nearest[: max(len(on_it) // 3, IN_A_LESION)])[:IN_A_LESION]


def _controls(found: LiverWindows, clear: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Sample control windows: half at random, and half from the roughest 5%, which a map would otherwise list."""
    sampled = random.permutation(clear)[:4000]
    variances = found.features([channel.prefix + _VARIANCE for channel in found.phases], sampled).values()
    roughness = (
        np.max([each / (np.median(each) or 1) for each in variances], axis=0) if variances else np.zeros(len(sampled))
    )
    rough = np.argsort(-roughness[ELSEWHERE // 2 :])[: max(len(sampled) // 20, ELSEWHERE)] + ELSEWHERE // 2
    return sampled[[*range(ELSEWHERE // 2), *random.permutation(rough)[: ELSEWHERE // 2]]]
