"""A table of synthetic images and masks, as PyRadiomics's batch mode takes it."""

import numpy as np
import SimpleITK as sitk

from Testing.small_case import ball_image


def write_list(folder, count):
    folder.mkdir(parents=True)
    z, y, x = np.indices((40, 80, 80)) * np.array([2.0, 1.25, 1.25])[:, None, None, None]
    distance_mm, lines = np.linalg.norm([x - 50, y - 50, z - 40], axis=0), ["patient,Image,Mask"]
    for index in range(count):
        image, mask = ball_image(seed=index), sitk.GetImageFromArray((distance_mm < 12 + index % 10).view(np.uint8))
        mask.CopyInformation(image)
        sitk.WriteImage(image, folder / f"image{index}.nrrd")
        sitk.WriteImage(mask, folder / f"mask{index}.nrrd", useCompression=True)
        lines.append(f"p{index},image{index}.nrrd,mask{index}.nrrd")
    (folder / "list.csv").write_text("\n".join(lines))
    return folder / "list.csv"
