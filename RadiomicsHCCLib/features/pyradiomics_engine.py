"""Feature values from PyRadiomics."""

import copy
import logging
from pathlib import Path
from typing import Any

import radiomics
import SimpleITK as sitk
from pykwalify.core import Core
from pykwalify.errors import PyKwalifyException
from radiomics.featureextractor import RadiomicsFeatureExtractor
from ruamel.yaml import YAML, YAMLError

from RadiomicsHCCLib.errors import InputError

VERSION = f"PyRadiomics {radiomics.__version__}"

# Their messages would repeat, on stderr, what the errors raised here say.
radiomics.setVerbosity(logging.CRITICAL)
logging.getLogger("pykwalify").setLevel(logging.CRITICAL)


def read_parameter_file(path: Path) -> dict[str, Any]:
    schema, functions = radiomics.getParameterValidationFiles()
    try:
        parameters = YAML(typ="safe").load(path)
        return Core(source_data=parameters, schema_files=[schema], extensions=[functions]).validate()
    except (YAMLError, PyKwalifyException, ValueError, TypeError) as error:
        cause = " ".join(str(getattr(error, "msg", error)).split())
        raise InputError(f"{path} is not a valid PyRadiomics parameter file: {cause}") from error


def extract(image: sitk.Image, mask: sitk.Image, parameters: dict[str, Any]) -> dict[str, float]:
    extractor = RadiomicsFeatureExtractor(copy.deepcopy(parameters))
    extractor.addProvenance(False)
    try:
        return {name: float(value) for name, value in extractor.execute(image, mask, label=1).items()}
    except ValueError as error:
        raise InputError(f"PyRadiomics refuses this region: {error}") from error
