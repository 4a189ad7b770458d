"""A job's predictions, and their stored form: plain numpy arrays end to end, under zstd."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import zstandard

from pcc_bench.arrays import Array, Floats, Ints
from pcc_bench.measures.catalog import Measure
from pcc_bench.measures.evaluation import evaluate


class Predictions(NamedTuple):
    """By test row, then label. In regression, `truth`, `labels` and `scores` are all numbers."""

    rows: Ints  # the test rows' places in the dataset, counting from 0
    truth: Array
    labels: Array
    scores: Floats
    train_means: Floats  # of each label or target, in the fold's training rows


def measure(predictions: Predictions, measures: Sequence[Measure], n_rows: int) -> dict[str, float]:
    """`n_rows` counts the dataset's training and test rows."""
    rows, truth, labels, scores, train_means = predictions
    return evaluate(truth, labels, scores, measures, train_means, n_rows - len(rows))


def pack(predictions: Predictions) -> bytes:
    """Scores are stored by label, since a tree gives a label only a few distinct ones."""
    rows, truth, labels, scores, train_means = predictions
    stream = io.BytesIO()
    for array in (rows, _bits(truth), _bits(labels), np.ascontiguousarray(scores.T), train_means):
        np.save(stream, array, allow_pickle=False)
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(stream.getbuffer())


def unpack(packed: bytes) -> Predictions:
    stream = io.BytesIO(zstandard.decompress(packed))
    rows, truth, labels, by_label, means = (np.load(stream) for _ in Predictions._fields)
    scores = np.ascontiguousarray(by_label.T)
    return Predictions(rows, _cells(truth, scores), _cells(labels, scores), scores, means)


def _bits(cells: Array) -> Array:
    return np.packbits(cells) if cells.dtype == np.uint8 else cells


def _cells(stored: Array, like: Array) -> Array:
    if stored.dtype != np.uint8:
        return stored
    return np.unpackbits(stored, count=like.size).reshape(like.shape)
