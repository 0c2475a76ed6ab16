"""The program that runs elastix: it answers pickled requests on stdin until that closes, and writes no file.

It is the only code that imports `itk`. Asking that package for elastix by name loads 55 wrapper libraries, so the few
wrapper modules that are needed are imported directly. The worker installs no others.
"""

import gc
import os
import pickle
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

Volume = tuple[np.ndarray, tuple[float, ...], tuple[float, ...], tuple[float, ...]]
"""Voxels, origin, spacing and direction."""
ParameterMap = dict[str, list[str]]

_WRAPPERS = ("elxParameterObject", "itkElastixRegistrationMethod", "itkPyBuffer", "itkMatrix", "vnl_matrix")


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl+C ends.
    gc.disable()  # Loading makes many objects and no garbage.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    parameters, methods, buffers, matrices, vnl = (import_module(f"itk.{name}Python") for name in _WRAPPERS)
    gc.freeze()
    gc.enable()

    def to_itk(volume: Volume) -> Any:
        voxels, origin, spacing, direction = volume
        buffer = buffers.itkPyBufferIUC3 if voxels.dtype == np.uint8 else buffers.itkPyBufferIF3
        image, matrix = buffer.GetImageViewFromArray(voxels), vnl.vnl_matrixD(3, 3)
        for index, value in enumerate(direction):
            matrix.put(*divmod(index, 3), value)
        image.SetOrigin(origin)
        image.SetSpacing(spacing)
        image.SetDirection(matrices.itkMatrixD33(matrix))
        return image

    def fit(volumes: dict[str, Volume], stages: list[ParameterMap]) -> list[ParameterMap] | str:
        """Return each stage's transform, or elastix's reason for giving up."""
        settings = parameters.elastixParameterObject.New()
        for stage in stages:
            settings.AddParameterMap(stage)
        method = methods.itkElastixRegistrationMethodIF3IF3.New()
        images = {role: to_itk(volume) for role, volume in volumes.items()}
        for role, image in images.items():
            getattr(method, f"Set{role}")(image)
        method.SetParameterObject(settings)
        method.SetLogToConsole(False)
        # Threads add up their shares in an order that depends on their number, and so would the result.
        method.SetNumberOfThreads(1)
        try:
            method.Update()
        except RuntimeError as error:
            return str(error)
        found = method.GetTransformParameterObject()
        return [dict(found.GetParameterMap(index)) for index in range(len(stages))]

    with suppress(EOFError, pickle.UnpicklingError, OSError):  # The parent has ended.
        while True:
            pickle.dump(fit(*pickle.load(sys.stdin.buffer)), replies)
            replies.flush()
    os._exit(0)


if __name__ == "__main__":
    serve()
