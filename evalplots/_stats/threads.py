"""Large jobs in a few threads, which NumPy lets run at once."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_WORTH_THREADS = 200_000
_MOST_THREADS = 4


def threads_for(numbers: int) -> int:
    """How many threads are worth starting for a job on this many numbers."""
    return min(os.cpu_count() or 1, _MOST_THREADS) if numbers >= _WORTH_THREADS else 1


def in_threads(work: Callable[[Any], Any], parts: Sequence[Any]) -> list[Any]:
    """Call `work` on each part in a thread of its own, and return the results in order."""
    if len(parts) == 1:
        return [work(parts[0])]
    with ThreadPoolExecutor(len(parts)) as pool:
        return list(pool.map(work, parts))
