"""RF made without the product's simulator, and written as each vendor's notes say."""

import struct
import tarfile

import numpy as np
import scipy.io
import SimpleITK as sitk

STATED = {"sampling_mhz": 20.0, "line_spacing_mm": 0.3}


def echoes(attenuation=0.0, lines=64, samples=2048, bandwidth_mhz=0.9, seed=0):
    """At 20 MHz, by the definition: each depth's scatterer returns the pulse, less its loss at each frequency."""
    frequencies, depths = np.fft.rfftfreq(2 * samples, 1 / 20), np.arange(samples)[:, None]
    pulse = np.exp(-0.5 * ((frequencies - 4) / bandwidth_mhz) ** 2)
    loss_db = attenuation * frequencies * depths * 0.154 / 20  # there and back, a sample is 0.154 cm/µs ÷ 20 MHz
    returned = pulse * 10 ** (-loss_db / 20) * np.exp(-2j * np.pi * frequencies / 20 * depths)
    return np.fft.irfft(np.random.default_rng(seed).standard_normal((lines, samples)) @ returned)[:, :samples]


def small_frames():
    return (4000 * echoes(lines=16, samples=256)).astype("<i2").reshape(2, 8, 256)


def clarius_bytes(frames):
    header = struct.pack("<5I", 0, *frames.shape, 2)
    return header + b"".join(struct.pack("<Q", 100 * index) + each.tobytes() for index, each in enumerate(frames))


def ultrasonix_bytes(frames, tag=b""):
    header = np.zeros(19, "<i4")
    header[:5], header[14:16] = (16, *frames.shape, 16), (4_000_000, 20_000_000)
    return header.tobytes() + b"".join(tag + each.tobytes() for each in frames)


def write(name, frames, folder):
    path = folder / name
    if path.suffix in (".mha", ".nrrd"):
        image = sitk.GetImageFromArray(frames)
        image.SetSpacing((1540 / 2000 / 20, 0.3, 1))
        sitk.WriteImage(image, path)
    elif name == "v73.mat":
        import h5py

        with h5py.File(path, "w", userblock_size=512) as file:
            file["scan/rf"], file["scan/fs"] = frames, [[20e6]]  # HDF5 holds MATLAB's axes reversed
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    elif path.suffix == ".mat":
        scipy.io.savemat(path, {"scan": {"rf": frames.T, "fs": 20e6}}, do_compression=True)
    elif path.suffix == ".npz":
        np.savez(path, rf=frames.T, fs=20)
    elif path.suffix == ".npy":
        np.save(path, frames.T)
    elif path.suffix == ".rf":
        path.write_bytes(ultrasonix_bytes(frames, b"\0\0\0\0" * (name == "tagged.rf")))
    else:
        (folder / "a_rf.raw").write_bytes(clarius_bytes(frames))
        (folder / "a_rf.yml").write_text("type: RF\nsampling rate: 20 MHz\ndelay samples: 0\n")
        if path.suffix == ".tar":
            with tarfile.open(path, "w") as archive:
                for each in ("a_rf.raw", "a_rf.yml"):
                    archive.add(folder / each, f"../{each}")
    return path
