"""Several registrations at once. Each is computed on its own, so none depends on the number of cores."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

from RadiomicsHCCLib.cores import usable_threads
from RadiomicsHCCLib.imaging.geometry import AnyImage
from RadiomicsHCCLib.progress import Progress
from RadiomicsHCCLib.registration.elastix import running_elastix
from RadiomicsHCCLib.registration.register import register_prepared
from RadiomicsHCCLib.registration.result import Registration
from RadiomicsHCCLib.registration.working import working_image

Pair = tuple[str, str]
"""The names of the fixed image and of the moving one."""
_MOST_CORES = 4  # A registration of two whole trunks holds nearly 1 GB.
_PROGRESS_S = 0.25


def register_all(
    images: Mapping[str, AnyImage],
    pairs: Sequence[Pair],
    on_done: Callable[[Pair, Registration], None],
    progress: Progress,
) -> None:
    """Register each pair of `images`, and pass each result to `on_done` as it ends. An image is prepared once.

    Both callbacks are called in the caller's thread.
    """
    cores = min(usable_threads(), _MOST_CORES)
    states = dict.fromkeys(pairs, (0.0, "Preparing the images"))

    def register(pair: Pair) -> Registration:
        fixed, moving = (prepared[name].result() for name in pair)
        return register_prepared(elastix, fixed, moving, None, lambda *state: states.__setitem__(pair, state))

    def report() -> None:
        progress(sum(fraction for fraction, _ in states.values()) / len(pairs), min(states.values())[1])

    # With one thread more than cores, a last pair does not run alone while the other cores idle.
    threads = ThreadPoolExecutor(cores + (cores > 1))
    try:
        with running_elastix(min(cores, len(pairs))) as elastix:
            roles = {name: role for pair in pairs for name, role in zip(pair, ("fixed", "moving"), strict=True)}
            prepared = {name: threads.submit(working_image, images[name], role) for name, role in roles.items()}
            running = {threads.submit(register, pair): pair for pair in pairs}
            ended = list(running)
            while running:
                report()
                for future in wait(running, _PROGRESS_S, FIRST_COMPLETED).done:
                    pair = running.pop(future)
                    if not future.exception():
                        on_done(pair, future.result())
    finally:
        threads.shutdown(cancel_futures=True)
    for future in ended:
        future.result()  # An error is raised only now, so that it costs no other pair its result.
    report()
