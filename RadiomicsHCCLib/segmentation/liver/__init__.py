"""Outline the liver on CT or MRI."""

import math
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import NO_BOX, Grid, bounding_box, box_limits
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.segmentation.liver.network import INPUT_SHAPE, MARGIN, Weights, liver_probability
from RadiomicsHCCLib.segmentation.liver.preprocessing import VOXEL_MM, body_image, scale_intensities
from RadiomicsHCCLib.segmentation.liver.totalsegmentator import liver_from_totalsegmentator
from RadiomicsHCCLib.segmentation.liver.weights import (
    WEIGHTS_CONSENT,
    fetch_weights,
    have_weights,
    load_weights,
    weights_path,
)
from RadiomicsHCCLib.segmentation.regions.space import largest_part
from RadiomicsHCCLib.terms import Modality

__all__ = [
    "WEIGHTS_CONSENT",
    "fetch_weights",
    "find_liver",
    "have_weights",
    "liver_from_totalsegmentator",
    "outline_liver",
    "weights_path",
]

THRESHOLD = 0.35
"""At 0.5 the outline is too small. The network's authors make up for that by widening it afterwards."""

_WINDOW_SLICES = INPUT_SHAPE[0] - 2 * MARGIN
_SCOUT_STEP_SLICES = 90
_AROUND_LIVER_SLICES = 15
_VOLUME_RANGE_ML = (400, 7000)
_LEAST_SHARE_OF_PROBABILITY = 0.5
_LEAST_TOWARDS_RIGHT = 0.55


def outline_liver(image: sitk.Image, modality: Modality, weights: Path, progress: Progress = silent) -> sitk.Image:
    """Outline the liver, and return a uint8 mask on the image's grid. `weights` is the file from `fetch_weights`.

    A result that cannot be a liver raises InputError, since the network always finds something.
    """
    return find_liver(image, modality, weights, progress).image()


def find_liver(image: sitk.Image, modality: Modality, weights: Path, progress: Progress = silent) -> Patch:
    """Return the mask of `outline_liver` within its own box."""
    network = load_weights(weights)
    progress(0.0, "Preparing the image")
    grid, body = Grid.of(image), body_image(image, modality)
    del image  # A large CT takes nearly as much memory as the network.
    probability = _search(sitk.GetArrayFromImage(body), modality, network, part(progress, 0.1, 0.97))
    liver = _tidy(probability > THRESHOLD)
    _require_plausible(liver, probability)
    # Smoothing rounds off the 3 mm steps. Repeating the edge keeps a liver that the scan cuts from ending short of it.
    smooth = Grid.of(body).image(ndimage.gaussian_filter(liver.astype(np.float32), 0.7, mode="nearest"))
    smooth = sitk.ZeroFluxNeumannPad(smooth, [1, 1, 1], [1, 1, 1])
    box = grid.box_around(Grid.of(body).part(bounding_box(liver) or NO_BOX).field_of_view, VOXEL_MM)
    found = Patch.trimmed(grid, box_limits(box)[0], grid.part(box).sample(smooth) > 0.5)
    progress(1.0, "Outlined the liver")
    return found


def _search(body: np.ndarray, modality: Modality, network: Weights, progress: Progress) -> np.ndarray:
    """The probability of liver at each voxel. A long scan is scouted first, then outlined around the best find."""
    if len(body) <= _WINDOW_SLICES:
        return _predict(body, modality, network, progress)
    scouts = math.ceil((len(body) - _WINDOW_SLICES) / _SCOUT_STEP_SLICES) + 1
    steps = np.linspace(0, 1, scouts + 2).tolist()
    scouted = np.zeros(body.shape, np.float32)
    for index, start in enumerate(np.linspace(0, len(body) - _WINDOW_SLICES, scouts).astype(int)):
        window = slice(start, start + _WINDOW_SLICES)
        found = _predict(body[window], modality, network, part(progress, steps[index], steps[index + 1]))
        scouted[window] = np.maximum(scouted[window], found)
    if (box := bounding_box(_tidy(scouted > 0.5))) is None:
        return scouted
    extent = box[0]
    middle = (extent.start + extent.stop) // 2
    reach = min((extent.stop - extent.start) // 2 + _AROUND_LIVER_SLICES, _WINDOW_SLICES // 2)
    window = slice(max(middle - reach, 0), middle + reach)
    probability = np.zeros_like(scouted)
    probability[window] = _predict(body[window], modality, network, part(progress, steps[-2], 1.0))
    return probability


def _predict(body: np.ndarray, modality: Modality, network: Weights, progress: Progress) -> np.ndarray:
    """Centre the (z, y, x) body in the network's (z, x, y) window. Beyond the window's output there is no liver."""
    voxels = scale_intensities(body, modality).swapaxes(1, 2)
    output = liver_probability(_centred(voxels, INPUT_SHAPE), network, progress)
    return _centred(output, voxels.shape).swapaxes(1, 2)


def _centred(voxels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Cut or pad with zeros. Index n // 2 stays the middle, so going there and back shifts nothing."""
    common = np.minimum(voxels.shape, shape)

    def middle(sides: tuple[int, ...]) -> tuple[slice, ...]:
        starts = np.array(sides) // 2 - common // 2
        return tuple(map(slice, starts, starts + common))

    result = np.zeros(shape, np.float32)
    result[middle(shape)] = voxels[middle(voxels.shape)]
    return result


def _tidy(found: np.ndarray) -> np.ndarray:
    """Cut thin bridges to other organs, keep the largest part, and take in the vessels and tumours it encloses."""
    neighbours = ndimage.generate_binary_structure(3, 2)
    liver = ndimage.binary_dilation(largest_part(ndimage.binary_erosion(found, neighbours, border_value=1)), neighbours)
    liver |= ndimage.binary_closing(liver, iterations=2)
    return np.stack([ndimage.binary_fill_holes(plane) for plane in liver])


def _require_plausible(liver: np.ndarray, probability: np.ndarray) -> None:
    volume_ml = np.count_nonzero(liver) * VOXEL_MM**3 / 1000
    if not _VOLUME_RANGE_ML[0] <= volume_ml <= _VOLUME_RANGE_ML[1]:
        cause = f"the best match measures {volume_ml:.0f} ml"
    elif probability[liver].sum() < _LEAST_SHARE_OF_PROBABILITY * probability.sum():
        cause = "nothing stands out clearly as one"
    elif np.nonzero(liver)[2].mean() < _LEAST_TOWARDS_RIGHT * (liver.shape[2] - 1):
        cause = "the best match is not on the patient's right"
    else:
        return
    raise InputError(
        f"No liver was found: {cause}. Check that the image shows the whole liver and is oriented correctly, "
        "or give an outline of the liver."
    )
