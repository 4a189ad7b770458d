"""Measures from stored predictions, with no refit."""

from collections.abc import Sequence

from pcc_bench.measures.catalog import Measure
from pcc_bench.measures.evaluation import evaluate
from pcc_bench.store.exports import current_records
from pcc_bench.store.journal import Journal
from pcc_bench.store.manifest import Manifest
from pcc_bench.store.predictions import Predictions


def measure(predictions: Predictions, measures: Sequence[Measure], n_rows: int) -> dict[str, float]:
    """`n_rows` counts the dataset's training and test rows."""
    rows, truth, labels, scores, train_means = predictions
    return evaluate(truth, labels, scores, measures, train_means, n_rows - len(rows))


def add_measures(journal: Journal, manifest: Manifest, measures: Sequence[Measure]) -> int:
    """Give the jobs that have predictions the measures that they lack, and return how many."""
    with_predictions, count = journal.numbers_with_predictions(), 0
    n_rows = {dataset["name"]: dataset["rows"] for dataset in manifest["datasets"]}
    for job, record in current_records(journal.records(), manifest).items():
        lacking = [each for each in measures if each.key not in record.cells]
        if lacking and record.number in with_predictions:
            values = measure(journal.predictions(record), lacking, n_rows[job.dataset])
            journal.add_measures(record, values)
            count += 1
    return count
