"""`extract` on synthetic lesions of 24 to 42 mm with 1132 features: two workers against one, and 1000 against 100."""

import tempfile
from pathlib import Path

from Testing.benchmarks.measuring import Used, run_measured
from Testing.image_lists import write_list


def timed(listed: Path, count: int, jobs: int) -> Used:
    (part := listed.with_name(f"{count}.csv")).write_text("\n".join(listed.read_text().splitlines()[: count + 1]))
    options = ["--preset", "pyradiomics-1132", "--modality", "mr", "--jobs", jobs]
    used = run_measured("extract", part, *options, "-o", listed.with_name(f"out-{count}-{jobs}.csv"))
    print(f"{count} lesions, {jobs} worker(s): {used.elapsed_s:.1f} s, {used.megabytes:.0f} MB", flush=True)
    return used


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        listed = write_list(Path(scratch) / "cohort", 1000)
        timed(listed, 2, 1)  # it may compile
        few, many, alone = timed(listed, 100, 2), timed(listed, 1000, 2), timed(listed, 1000, 1)
    print(f"Two workers are {alone.elapsed_s / many.elapsed_s:.2f} times as fast as one.")
    print(
        f"Ten times the lesions: {many.elapsed_s / few.elapsed_s:.1f}× the time, "
        f"{many.megabytes / few.megabytes:.2f}× the memory."
    )
