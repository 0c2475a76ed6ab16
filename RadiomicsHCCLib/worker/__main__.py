"""The worker process: it runs workflow functions for the Slicer module, one at a time, until its stdin closes."""

import os
import pickle
import queue
import sys
import threading
import traceback
from typing import IO

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.worker.private_packages import put_first
from RadiomicsHCCLib.worker.protocol import YIELDING, Finished, Progressed, Started, payloads, send


def serve() -> None:
    if YIELDING in sys.argv and hasattr(os, "nice"):  # On Windows, the parent has set the priority.
        os.nice(5)
    put_first()
    # Keep the two pipes from libraries that print, and from child processes that read.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    send(replies, Started(os.getpid()))
    while True:
        send(replies, _run(jobs.get(), replies))


def _listen(requests: IO[bytes], jobs: queue.SimpleQueue[bytes]) -> None:
    for payload in payloads(requests):
        jobs.put(payload)
    os._exit(0)  # at once, even during a job: every write is atomic


def _run(payload: bytes, replies: IO[bytes]) -> Finished:
    try:
        job = pickle.loads(payload)
        return Finished(job(progress=lambda fraction, message: send(replies, Progressed(float(fraction), message))))
    except InputError as error:
        return Finished(error=error)
    except OSError as error:
        return Finished(error=InputError(str(error)))
    except Exception as error:
        # As plain text, since the exception's class may not exist in Slicer's process.
        failure = RuntimeError(f"{type(error).__name__}: {error}")
        failure.add_note("".join(traceback.format_tb(error.__traceback__)))
        return Finished(error=failure)


if __name__ == "__main__":
    serve()
