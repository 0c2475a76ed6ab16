"""RF in MetaImage and NRRD files: the first axis is depth, and its spacing gives the sampling rate."""

from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.imaging.volumes import header_size, read_volume
from RadiomicsHCCLib.ultrasound.acquisition import SOUND_M_S, Acquisition, Rf, chosen_frames, if_plausible


def read(path: Path, frame: int | None, overrides: Acquisition) -> Rf:
    samples, lines, count = (*header_size(path), 1, 1)[:3]
    frames = chosen_frames(count, lines, samples, frame)
    image = read_volume(path, flat=True)
    sample_mm, line_mm, _ = image.GetSpacing()
    sampling_mhz = if_plausible("sampling_mhz", (overrides.sound_m_s or SOUND_M_S) / (2000 * sample_mm))
    # A spacing of 1 is what a writer puts where it was told none.
    recorded = Acquisition(sampling_mhz, if_plausible("line_spacing_mm", line_mm) if line_mm != 1 else None)
    return Rf(sitk.GetArrayFromImage(image)[frames], recorded, (), count, frames.start, image[:1, :1])
