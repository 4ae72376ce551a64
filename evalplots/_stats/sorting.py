"""Sorting millions of scores, which is nearly all the time that a curve takes."""

import numpy as np

from evalplots._stats.threads import in_threads, threads_for
from evalplots._typing import Array


def sort_in_place(values: Array) -> Array:
    """Sort the values and return them. They are partitioned, so each thread sorts one range."""
    pieces = np.array_split(values, threads_for(len(values)))
    start = 0
    for piece in pieces[:-1]:
        values[start:].partition(len(piece))
        start += len(piece)
    in_threads(np.ndarray.sort, pieces)
    return values


def gather(values: Array, index: Array) -> Array:
    """Return `values[index]`. Scattered reads wait on memory, and threads can wait together."""
    gathered = np.empty(len(index), values.dtype)
    threads = threads_for(len(index))
    index_pieces = np.array_split(index, threads)
    output_pieces = np.array_split(gathered, threads)

    def fill(piece: int) -> None:
        values.take(index_pieces[piece], out=output_pieces[piece], mode="clip")

    in_threads(fill, range(threads))
    return gathered


def sorted_rows(scores: Array, rows: Array) -> tuple[Array, Array]:
    """The scores that the mask `rows` selects, ascending, and their row numbers in that order.

    A sort is several times faster than an argsort, so each row number is stored in the last bits
    of its score while they are sorted.
    """
    index = np.flatnonzero(rows)
    last_bits = (1 << len(scores).bit_length()) - 1
    keys = scores.take(index).astype(np.float64, copy=False).view(np.int64)
    keys &= ~last_bits
    keys |= index
    sort_in_place(keys.view(np.float64))
    keys &= last_bits
    ordered = gather(scores, keys)
    if (ordered[1:] < ordered[:-1]).any():  # they differed only in those bits
        order = np.argsort(ordered, kind="stable")  # which is quick on what is nearly sorted
        return ordered.take(order), keys.take(order)
    return ordered, keys
