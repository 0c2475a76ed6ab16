import gc
import os

import pytest
from hypothesis import settings

from RadiomicsHCCLib.downloads import cache_folder
from RadiomicsHCCLib.phantom.dicom import write_dicom
from RadiomicsHCCLib.phantom.patient import make_patient
from Testing.folders import DATA, NO_DATA

# Tests that move the cache folder must not compile the feature kernels again.
os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder()))
gc.set_threshold(100_000)  # as the command line sets it
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real public scans and tables, which is not part of the repository."""
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(NO_DATA)
    return DATA


@pytest.fixture(scope="session")
def phantom():
    return make_patient()


@pytest.fixture(scope="session")
def phantom_export(phantom, tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantom-export")
    write_dicom(phantom, folder)
    return folder
