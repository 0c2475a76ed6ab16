"""Read label maps, and Slicer's segmentations, which are label maps in layers with a header that names them."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy  # which loads scipy.ndimage only once it is used
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.checks import MAX_VOXELS, require_within_limit, unreadable_voxels
from RadiomicsHCCLib.imaging.geometry import Box, Grid, bounding_box, box_limits, translation
from RadiomicsHCCLib.imaging.masks.alignment import align
from RadiomicsHCCLib.imaging.masks.label_names import decoded, label_names
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.imaging.masks.segment import Choice, Colour, Segment
from RadiomicsHCCLib.imaging.placement import Header, require_own_geometry, require_placed
from RadiomicsHCCLib.imaging.volumes import read_volume

MAX_LABELS = 4096
_FEW_LABELS = 16
_MAX_LAYERED_VOXELS = 8 * MAX_VOXELS


@dataclass(frozen=True)
class _Entry:
    """A segment as the file lists it. Before Slicer 4.11 each had its own layer and no `value`."""

    name: str
    layer: int
    value: int | None
    colour: Colour | None = None


def read_label_map(path: Path, reference: Header, wanted: Choice) -> list[Segment]:
    header = _slicer_header(path)
    image = _read_layers(path, header) if header else read_volume(path)
    voxels = sitk.GetArrayViewFromImage(image)
    layers = [voxels] if voxels.ndim == 3 else list(np.moveaxis(voxels, 3, 0))
    layers = [_whole_numbers(layer, path) for layer in layers]
    boxes = [_label_boxes(layer, path) for layer in layers]
    if header:
        entries = list(_slicer_entries(header, len(layers), path))
    else:
        _refuse_grey_image(layers[0], boxes[0], path)
        names = label_names(path, image)
        entries = [_Entry(names.get(value) or f"Label {value}", 0, value) for value in boxes[0]]

    require_own_geometry(image, reference, str(path))
    grid, own_grid, segments = Grid.of(reference), Grid.of(image), []
    may_overlap = len(entries) > 1 and not own_grid.matches(grid)
    taken = [np.zeros(grid.shape, bool) for _ in layers] if may_overlap else []
    for entry, label in zip(entries, _distinct_labels(entries), strict=True):
        layer = layers[entry.layer]
        value = entry.value or next(iter(boxes[entry.layer]), 0)
        if not wanted(entry.name, label) or value not in boxes[entry.layer]:
            continue
        box = boxes[entry.layer][value]
        to_patient = own_grid.to_patient @ translation(box_limits(box)[0])
        source = f"{path} ({entry.name})" if len(entries) > 1 else str(path)
        patch = align(layer[box] == value, to_patient, grid, source)
        if taken:
            patch = _claim(patch, taken[entry.layer])
        segments.append(Segment(entry.name, label, patch, entry.colour))
    return segments


def _claim(patch: Patch, taken: np.ndarray) -> Patch:
    """Take from a patch the voxels that are `taken`: labels of one layer must not overlap after resampling either."""
    free = patch.voxels & ~taken[patch.box]
    taken[patch.box] |= free
    return Patch.trimmed(patch.grid, patch.start, free) if free.any() else patch


def _slicer_header(path: Path) -> sitk.ImageFileReader | None:
    """The header if it lists segments, whatever the file is called."""
    if path.suffix.lower() not in (".nrrd", ".nhdr"):
        return None
    reader = sitk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO")
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
    except RuntimeError:
        return None  # read_volume names the cause.
    return reader if reader.GetDimension() == 3 and reader.HasMetaDataKey("Segment0_ID") else None


def _read_layers(path: Path, header: sitk.ImageFileReader) -> sitk.Image:
    require_within_limit(header.GetSize(), str(path))
    require_placed(path, header, str(path))
    if np.prod(header.GetSize(), dtype=float) * header.GetNumberOfComponents() > _MAX_LAYERED_VOXELS:
        raise InputError(
            f"{path} claims {header.GetNumberOfComponents()} layers, "
            f"more than the limit of {_MAX_LAYERED_VOXELS:,} voxels in all."
        )
    try:
        return header.Execute()
    except RuntimeError as error:
        raise unreadable_voxels(str(path)) from error


def _slicer_entries(header: sitk.ImageFileReader, layer_count: int, path: Path) -> Iterator[_Entry]:
    fields = {key: header.GetMetaData(key) for key in header.GetMetaDataKeys() if key.isascii()}
    if any("Fractional" in fields.get(f"Segmentation_{kind}Representation", "") for kind in ("Master", "Source")):
        raise InputError(f"{path} is a fractional segmentation. Save it from Slicer as a binary labelmap.")
    for index in itertools.takewhile(lambda index: f"Segment{index}_ID" in fields, itertools.count()):
        prefix = f"Segment{index}_"
        name = decoded((fields.get(prefix + "Name") or fields[prefix + "ID"]).encode(errors="surrogateescape"))
        try:
            layer = int(fields.get(prefix + "Layer", index))
            value = int(fields[prefix + "LabelValue"]) if prefix + "LabelValue" in fields else None
            red, green, blue = map(float, fields.get(prefix + "Color", "0.5 0.5 0.5").split())
        except ValueError as error:
            raise InputError(f"{path} is damaged: the header of its segment {name} is unreadable.") from error
        if not 0 <= layer < layer_count:
            raise InputError(f"{path} is damaged: its segment {name} is in layer {layer}, which the file lacks.")
        yield _Entry(name, layer, value, (red, green, blue))


def _distinct_labels(entries: list[_Entry]) -> list[int]:
    """Layers reuse label values. The first segment with a value keeps it, and the others are numbered on."""
    spare = itertools.count(max((entry.value or 0 for entry in entries), default=0) + 1)
    labels: list[int] = []
    for entry in entries:
        labels.append(entry.value if entry.value and entry.value not in labels else next(spare))
    return labels


def _whole_numbers(layer: np.ndarray, path: Path) -> np.ndarray:
    if layer.dtype.kind == "f":
        # NIfTI's scaling turns whole numbers into nearly whole ones.
        if not all(np.allclose(plane, np.rint(plane), rtol=0, atol=1e-3) for plane in layer):
            raise _not_a_mask(path, "its values are not whole numbers")
        layer = np.rint(layer)
    if layer.min() < 0:
        raise _not_a_mask(path, "it has negative values")
    return layer


def _label_boxes(layer: np.ndarray, path: Path) -> dict[int, Box]:
    """The box around each label, by rising value."""
    if layer.max() == 1 and (box := bounding_box(layer)):
        return {1: box}
    values = np.unique(np.concatenate([np.unique(plane[plane != 0]) for plane in layer]))
    if len(values) > MAX_LABELS:
        raise _not_a_mask(path, f"it has {len(values):,} different values")
    if len(values) == 1 and (box := bounding_box(layer)):
        return {int(values[0]): box}
    if layer.dtype in (np.uint8, np.uint16, np.int16):
        return {index + 1: each for index, each in enumerate(scipy.ndimage.find_objects(layer)) if each}
    # find_objects makes a list as long as the largest label.
    ranks = np.empty(layer.shape, np.uint16)
    for k, plane in enumerate(layer):
        ranks[k] = np.searchsorted(values, plane, side="right")
    return dict(zip(map(int, values), scipy.ndimage.find_objects(ranks), strict=True))


def _refuse_grey_image(layer: np.ndarray, boxes: dict[int, Box], path: Path) -> None:
    """Refuse an image that was given as a mask. A label's voxels touch; those of one grey level are scattered."""
    if len(boxes) <= _FEW_LABELS:
        return
    sample = list(boxes)[:: len(boxes) // _FEW_LABELS]
    if np.median([_cohesion(layer[boxes[value]] == value) for value in sample]) < 1 / 3:
        raise _not_a_mask(path, f"its {len(boxes):,} different values are scattered like grey levels")


def _cohesion(voxels: np.ndarray) -> float:
    """The share of voxel faces that touch the same label: near 1 for a solid, 2/3 for one slice, 0 for dust."""
    turned = (np.moveaxis(voxels, axis, 0) for axis in range(3))
    return float(sum(np.count_nonzero(view[1:] & view[:-1]) for view in turned) / (3 * np.count_nonzero(voxels)))


def _not_a_mask(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is not a mask: {cause}. Were image and mask swapped? If it is a probability map, threshold it."
    )
