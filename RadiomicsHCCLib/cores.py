"""How many processes to use by default."""

import os

_MOST = 8  # each holds its own libraries and data


def usable_cores() -> int:
    """Count the cores that this process may use, which under a batch system are fewer than the machine has."""
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, _MOST)


def usable_threads() -> int:
    """Count the threads that one job may keep busy. A cohort's process limits SimpleITK, and so this, to one."""
    import SimpleITK as sitk

    return min(usable_cores(), sitk.ProcessObject.GetGlobalDefaultNumberOfThreads())
