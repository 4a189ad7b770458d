"""Measures from stored predictions, with no refit."""

from collections.abc import Iterable, Sequence

from pcc_bench.measures.catalog import Measure
from pcc_bench.measures.evaluation import evaluate
from pcc_bench.store.journal import Journal
from pcc_bench.store.predictions import Predictions
from pcc_bench.store.records import Record


def measure(predictions: Predictions, measures: Sequence[Measure]) -> dict[str, float]:
    _, truth, labels, scores, train_means = predictions
    return evaluate(truth, labels, scores, measures, train_means)


def add_measures(journal: Journal, records: Iterable[Record], measures: Sequence[Measure]) -> int:
    """Give those that have predictions the measures that they lack, and return how many."""
    with_predictions, count = journal.numbers_with_predictions(), 0
    for record in records:
        lacking = [each for each in measures if each.key not in record.cells]
        if lacking and record.number in with_predictions:
            journal.add_measures(record, measure(journal.predictions(record), lacking))
            count += 1
    return count
