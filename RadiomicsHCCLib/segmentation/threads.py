"""Threads for work on whole volumes, during which numpy, scipy and SimpleITK let other threads run."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from RadiomicsHCCLib.cores import usable_threads

_MOST = 4  # Each holds its own intermediate arrays.
_T = TypeVar("_T")


class Threads(ThreadPoolExecutor):
    def __init__(self) -> None:
        self.count = min(usable_threads(), _MOST)
        super().__init__(self.count)

    def starmap(self, work: Callable[..., _T], rows: Iterable[tuple[Any, ...]]) -> Iterator[_T]:
        """Yield `work(*row)` for each row, working only a few rows ahead, so that memory and cancelling stay in hand.

        A row of the same objects as the one before gets the same result, without any work.
        """
        pending, previous = deque[Future[_T]](), None
        for row in rows:
            is_repeated = previous is not None and all(map(operator.is_, row, previous))
            pending.append(pending[-1] if is_repeated else self.submit(work, *row))
            previous = row
            if len(pending) > self.count:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)
