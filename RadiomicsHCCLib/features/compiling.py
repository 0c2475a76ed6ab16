"""Compiling the feature engine ahead of its first use."""

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.features.extraction import measure
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.settings import FeatureSettings, Filter, ImageType, Selection
from RadiomicsHCCLib.features.windows import Windows
from RadiomicsHCCLib.progress import Progress, silent


def compile_kernels(progress: Progress = silent) -> None:
    """Compile all the kernels of regions and windows, or load them from the cache, by running each on a tiny image."""
    families = ("firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm")
    selections = tuple(Selection(name, FAMILIES[name].defaults) for name in families)
    settings = FeatureSettings("compiling", selections, images=(ImageType(), ImageType(Filter.LOG, ("1",))))
    image = sitk.GetImageFromArray(np.arange(125.0).reshape(5, 5, 5))
    measure(image, image >= 0, settings, progress=progress)
    windows = Windows.of(image, image >= 0, settings, 1)
    list(windows.features(windows.centres, progress=progress))
