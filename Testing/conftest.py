import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from RadiomicsHCCLib.phantom.dicom import write_dicom
from RadiomicsHCCLib.phantom.patient import make_patient

gc.set_threshold(100_000)  # as the command line sets it
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real public scans and tables, which is not part of the repository."""
    folder = Path(os.environ.get("RADIOMICS_HCC_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        reason = f"the real test data is not at {folder}; set RADIOMICS_HCC_TEST_DATA"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    return folder


@pytest.fixture(scope="session")
def phantom():
    return make_patient()


@pytest.fixture(scope="session")
def phantom_export(phantom, tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantom-export")
    write_dicom(phantom, folder)
    return folder
