import shutil
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.ultrasound.acquisition import Acquisition
from RadiomicsHCCLib.ultrasound.readers import RfSource, read_rf
from Testing.Lib.ultrasound.rf_files import STATED, clarius_bytes, small_frames, ultrasonix_bytes, write

FRAMES = small_frames()
NAMES = ("a.mha", "a.nrrd", "v5.mat", "v73.mat", "a.npz", "a.npy", "a.rf", "tagged.rf", "a_rf.raw", "a.tar")
PACKED = Path(__file__).with_name("synthetic_rf.raw.lzo")  # a sine wave in Clarius's layout, packed by lzop 1.04


def read(path, **options):
    return read_rf(RfSource(path, Acquisition(**STATED), **options))


@pytest.mark.parametrize("name", NAMES)
def test_every_format_gives_the_same_lines_and_what_it_records(name, tmp_path):
    path = write(name, FRAMES, tmp_path)
    stated = Acquisition(20.0 if name == "a.npy" else None, None if path.suffix in (".mha", ".nrrd") else 0.3)
    rf = read_rf(RfSource(path, stated))
    assert np.array_equal(rf.samples, FRAMES)
    assert (rf.acquisition.sampling_mhz, rf.line_mm) == pytest.approx((20, 0.3))
    assert np.array_equal(read(path, frame=2).samples, FRAMES[1:])
    with pytest.raises(InputError, match="no frame 3"):
        read(path, frame=3)


@pytest.mark.parametrize("name", NAMES)
def test_a_truncated_file_is_refused(name, tmp_path):
    path = write(name, FRAMES, tmp_path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // (5 if name == "a.tar" else 2)])
    with pytest.raises(InputError, match=name):
        read(path)


def test_what_a_file_lacks_is_asked_for(tmp_path, refusal):
    message = refusal("rf", write("a.npy", FRAMES, tmp_path), "-o", tmp_path / "out")
    assert "--sampling-mhz" in message and "--line-spacing-mm" in message and not (tmp_path / "out").exists()


def test_an_envelope_a_picture_iq_and_swapped_axes_are_refused_by_name(tmp_path):
    lines = np.tile(FRAMES[0].astype(float), (32, 1))
    lines = np.array([np.roll(line, 37 * index) for index, line in enumerate(lines)])
    envelope = np.abs(signal.hilbert(lines))
    for values, message in (
        (envelope.T, "envelope"),
        (20 * np.log10(envelope.T), "B-mode"),
        ((envelope - envelope.mean()).T, "envelope"),
        (signal.hilbert(lines).T, "IQ"),
        (np.tile(FRAMES[0, 0], (256, 1)) * np.linspace(1, 2, 256)[:, None], "first axis"),
    ):
        np.save(tmp_path / "a.npy", values)
        with pytest.raises(InputError, match=message):
            read(tmp_path / "a.npy")


def test_the_vendors_own_files_are_understood(shared_data, tmp_path):
    carotid = shared_data / "ultrasound" / "clarius" / "carotid"
    others = sorted((carotid / "doppler").glob("*.raw*"))
    assert others
    for path in others:
        with pytest.raises(InputError, match=r"needs? the RF itself"):
            read(path)
    with pytest.raises(InputError, match="envelope"):
        read(shared_data / "ultrasound" / "mouse_liver" / "MouseLiverB.mha")
    for name in ("carotid_rf.yml", "carotid_rf.tgc"):
        shutil.copy(carotid / name, tmp_path)
    (tmp_path / "carotid_rf.raw").write_bytes(clarius_bytes(np.resize(FRAMES, (1, 192, 3120))))
    found = read_rf(RfSource(tmp_path / "carotid_rf.raw", Acquisition(line_spacing_mm=0.2))).acquisition
    assert (found.sampling_mhz, found.centre_mhz, found.gain) == (60, 10, ((0, 23), (40, 26)))
    assert found.first_depth_mm == pytest.approx(62 * 1.54 / 2 / 60)


def test_lzop_is_unpacked():
    wave = np.tile(np.array([0, 951, 588, -588, -951], "<i2"), 52)
    assert np.array_equal(read(PACKED).samples, np.tile(wave, (1, 8, 1)))


def test_a_header_that_claims_terabytes_is_refused_unread(tmp_path):
    (tmp_path / "a_rf.raw").write_bytes(struct.pack("<5I", 0, 2**20, 2**15, 2**15, 2) + bytes(64))
    (tmp_path / "a.rf").write_bytes(np.array([16, 1, 2**20, 2**20, 16] + [0] * 30, "<i4").tobytes())
    header = "NDims = 2\nDimSize = 900000 900000\nElementType = MET_SHORT\nElementDataFile = LOCAL\n"
    (tmp_path / "a.mha").write_text(f"ObjectType = Image\n{header}")
    for name in ("a_rf.raw", "a.rf", "a.mha"):
        with pytest.raises(InputError, match=r"claims|limit"):
            read(tmp_path / name)


WHOLE = {"f_rf.raw": clarius_bytes(FRAMES), "f.rf": ultrasonix_bytes(FRAMES), "f_rf.raw.lzo": PACKED.read_bytes()}


@settings(max_examples=400)
@given(
    st.sampled_from(sorted(WHOLE)),
    st.dictionaries(st.integers(0, 119), st.integers(0, 255), max_size=4),
    st.none() | st.integers(0, 9000),
    st.lists(
        st.sampled_from(
            [
                "sampling rate: ",
                "tgc: ",
                "{",
                "mm,",
                "dB}",
                "-",
                "0",
                "9" * 400,
                " MHz",
                "\n",
                "timestamp: 1",
                "delay samples: ",
            ]
        )
    ),
)
def test_any_damage_gives_rf_or_a_message(tmp_path_factory, name, changes, length, sidecar):
    folder, data = tmp_path_factory.getbasetemp(), bytearray(WHOLE[name])
    for at, value in changes.items():
        data[at % len(data)] = value
    (folder / name).write_bytes(data[:length])
    for ending in ("yml", "tgc"):
        (folder / f"f_rf.{ending}").write_text("".join(sidecar))
    with suppress(InputError):
        rf = read(folder / name)
        assert rf.samples.ndim == 3 and np.isfinite(rf.as_received(0)).all()
