"""The oracle: C4.5 that visits every cell of every node, and sends all rows down to prune.

It shares only the numerical rules and the sorted columns with the product. It is one file because
the kernels' cache follows no imports among the tests.
"""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import allocating, inline, inner, kernel
from pcc_bench.jit.references import by_reference
from pcc_bench.tree.columns.features import Features, set_split
from pcc_bench.tree.matrix import cell
from pcc_bench.tree.model import Tree
from pcc_bench.tree.nodes import (
    NODE,
    Node,
    branch_of,
    children,
    collapse,
    copy_reachable,
    heaviest_child,
    make_leaf,
    raise_child,
)
from pcc_bench.tree.predict import ClassWeights
from pcc_bench.tree.rules import (
    EPSILON,
    GAIN_SLACK,
    KEEP,
    MAKE_LEAF,
    UNUSABLE,
    KernelOptions,
    at_most,
    corrected_gain,
    estimated_errors,
    exceeds,
    has_gap,
    midpoint,
    min_branch_weight,
    pruning_verdict,
    snap_to_zero,
)


class Problem(NamedTuple):
    features: Features
    y: Array
    class_weights: Floats  # zero between uses


class Sample(NamedTuple):
    rows: Array
    weights: Floats


@allocating
def all_rows(problem: Problem) -> Sample:
    return Sample(np.arange(len(problem.y)).astype(np.uint32), problem.features.weights.copy())


@inner
def tally(problem: Problem, sample: Sample) -> None:
    """Fill `class_weights`, which the caller must empty again."""
    for i in range(len(sample.rows)):
        problem.class_weights[problem.y[sample.rows[i]]] += sample.weights[i]


@inner
def weigh(problem: Problem, sample: Sample) -> tuple[float, float, float]:
    """The sample's weight, the part of it outside the heaviest class, and the part in class 1."""
    tally(problem, sample)
    by_class, total, heaviest = problem.class_weights, 0.0, 0.0
    positives = by_class[1] if len(by_class) > 1 else 0.0
    for row in sample.rows:  # there may be far fewer rows than classes
        label = problem.y[row]
        total, heaviest = total + by_class[label], max(heaviest, by_class[label])
        by_class[label] = 0
    return total, total - heaviest, positives


@inner
def recount(problem: Problem, sample: Sample, node: Node) -> None:
    node.weight, node.errors, node.positives = weigh(problem, sample)


@allocating
def divide(problem: Problem, sample: Sample, node: Node) -> list[Sample]:
    """A sample for each branch. A row with a missing value enters them all, in proportion.

    Where none is missing, the parts are slices of `sample`, rearranged, and cost no memory.
    """
    branch, sizes, shares = _branches(problem, sample, node)
    n_missing = len(branch) - sizes.sum()
    for b in range(len(sizes)):
        sizes[b] += n_missing if exceeds(shares[b], 0.0) else 0
    start = np.zeros(len(sizes) + 1, np.int64)
    for b in range(len(sizes)):
        start[b + 1] = start[b] + sizes[b]
    rows, weights = _by_branch(sample, branch, shares, start.copy())
    if n_missing == 0:
        for i in range(len(rows)):
            sample.rows[i], sample.weights[i] = rows[i], weights[i]
        rows, weights = sample
    return [
        Sample(rows[start[b] : start[b + 1]], weights[start[b] : start[b + 1]])
        for b in range(len(sizes))
    ]


@allocating
def _by_branch(sample: Sample, branch: Array, shares: Floats, cursor: Array) -> Sample:
    rows, weights = np.empty(cursor[-1], np.uint32), np.empty(cursor[-1])
    for i in range(len(branch)):
        is_missing = branch[i] < 0
        first, end = (0, len(shares)) if is_missing else (branch[i], branch[i] + 1)
        for b in range(first, end):
            share = shares[b] if is_missing else 1.0
            if exceeds(share, 0.0):
                rows[cursor[b]], weights[cursor[b]] = sample.rows[i], sample.weights[i] * share
                cursor[b] += 1
    return Sample(rows, weights)


@allocating
def _branches(problem: Problem, sample: Sample, node: Node) -> tuple[Array, Array, Floats]:
    """Each row's branch (-1 if missing), and each branch's known rows and share of their weight."""
    branch = np.empty(len(sample.rows), np.int64)
    sizes, shares, known = np.zeros(node.n_branches, np.int64), np.zeros(node.n_branches), 0.0
    for i in range(len(branch)):
        value = cell(problem.features.matrix, sample.rows[i], node.column)
        branch[i] = -1 if math.isnan(value) else branch_of(node, value)
        if branch[i] >= 0:
            sizes[branch[i]] += 1
            shares[branch[i]] += sample.weights[i]
            known += sample.weights[i]
    for b in range(len(shares)):
        shares[b] = shares[b] / known if known >= EPSILON else 1 / len(shares)
    return branch, sizes, shares


class Total(NamedTuple):
    """Of some class weights w: their sum, and the sum of w·log2(w)."""

    weight: float
    bits: float


class SparseWeights(NamedTuple):
    """Class weights that are zero between uses, and a list of the classes that are not."""

    weights: Floats
    present: Array


class ClassSums(NamedTuple):
    y: Array
    row_weights: Floats  # in the current node; 0 outside it
    n_log_n: Floats
    node: Floats  # by class
    known: Floats  # the node, less the rows where the current column is missing
    branch: SparseWeights
    moved: SparseWeights  # all the rows that have left the default's side


@allocating
def new_class_sums(y: Array, n_classes: int, n_log_n: Floats) -> ClassSums:
    branch = SparseWeights(np.zeros(n_classes), np.empty(n_classes + 1, np.uint32))
    moved = SparseWeights(np.zeros(n_classes), np.empty(n_classes + 1, np.uint32))
    node, known = np.zeros(n_classes), np.zeros(n_classes)
    return ClassSums(y, np.zeros(len(y)), n_log_n, node, known, branch, moved)


@inline
def h(sums: ClassSums, weight: float) -> float:
    whole = np.int64(weight)
    if whole == weight and whole < len(sums.n_log_n):
        return float(sums.n_log_n[np.uint64(whole)])
    return 0.0 if weight < EPSILON else weight * math.log2(weight)


@inline
def information(sums: ClassSums, total: Total) -> float:
    return h(sums, total.weight) - total.bits


@inline
def add(part: SparseWeights, n_present: int, label: int, weight: float) -> int:
    """Return the new number of classes present."""
    part.present[np.uint64(n_present)] = label
    n_present += 1 if part.weights[label] == 0 else 0
    part.weights[label] += weight
    return n_present


@inline
def add_rows(sums: ClassSums, part: SparseWeights, rows: Array) -> int:
    """Add the rows to `part`, which must be empty, and return the number of classes present."""
    n_present = 0
    for row in rows:
        n_present = add(part, n_present, sums.y[row], sums.row_weights[row])
    return n_present


@inner
def load_node(sums: ClassSums, rows: Array, weights: Floats) -> Total:
    for i in range(len(rows)):
        sums.row_weights[rows[i]] = weights[i]
    part, weight, bits = sums.branch, 0.0, 0.0
    for label in part.present[: add_rows(sums, part, rows)]:
        sums.node[label] = sums.known[label] = part.weights[label]
        weight, bits = weight + part.weights[label], bits + h(sums, part.weights[label])
        part.weights[label] = 0
    return Total(weight, bits)


@inner
def unload_node(sums: ClassSums, rows: Array) -> None:
    for row in rows:
        sums.row_weights[row] = 0


@inline
def set_aside(sums: ClassSums, node: Total, missing: Array) -> Total:
    """Take the `missing` rows out of the known weights, until `bring_back`."""
    part, (weight, bits) = sums.branch, node
    for label in part.present[: add_rows(sums, part, missing)]:
        sums.known[label] -= part.weights[label]
        weight -= part.weights[label]
        bits += h(sums, sums.known[label]) - h(sums, sums.node[label])
        part.weights[label] = 0
    return Total(weight, bits)


@inline
def bring_back(sums: ClassSums, missing: Array) -> None:
    for row in missing:
        sums.known[sums.y[row]] = sums.node[sums.y[row]]


@inline
def move_branch(sums: ClassSums, rows: Array, n_moved: int) -> tuple[Total, int]:
    """Return the total of these rows, and the number of classes moved so far."""
    part, weight, bits = sums.branch, 0.0, 0.0
    for label in part.present[: add_rows(sums, part, rows)]:
        n_moved = add(sums.moved, n_moved, label, part.weights[label])
        weight, bits = weight + part.weights[label], bits + h(sums, part.weights[label])
        part.weights[label] = 0
    return Total(weight, bits), n_moved


@inline
def remainder(sums: ClassSums, known: Total, n_moved: int) -> Total:
    """The total of the rows that `move_branch` has left. This moves the others back."""
    part, (weight, bits) = sums.moved, known
    for label in part.present[:n_moved]:
        weight -= part.weights[label]
        bits += h(sums, sums.known[label] - part.weights[label]) - h(sums, sums.known[label])
        part.weights[label] = 0
    return Total(weight, bits)


@inline
def move_row(sums: ClassSums, row: int) -> float:
    """Return the change in the bits of both sides together."""
    label = sums.y[row]
    before, known = sums.moved.weights[label], sums.known[label]
    after = sums.moved.weights[label] = before + sums.row_weights[row]
    return (h(sums, after) + h(sums, known - after)) - (h(sums, before) + h(sums, known - before))


@inline
def move_back(sums: ClassSums, rows: Array) -> None:
    """Undo `move_row`."""
    for row in rows:
        sums.moved.weights[sums.y[row]] = 0


class ColumnEntries(NamedTuple):
    rows: Array
    values: Floats
    default: float
    n_default: int
    is_nominal: bool


class Cuts(NamedTuple):
    """Entry i stands for the cut beside it, on the side of the default value."""

    moved_weight: Floats  # on the entry's side of the cut
    bits: Floats  # of both sides


@inline
def score_column(
    sums: ClassSums, node: Total, column: ColumnEntries, min_leaf: int, cuts: Cuts
) -> tuple[float, float, float]:
    """The column's gain, split information and, if it is numeric, the midpoint of its cut."""
    rows, values, default, n_default, is_nominal = column
    n_known = len(rows)
    while n_known and math.isnan(values[n_known - 1]):
        n_known -= 1
    known = set_aside(sums, node, rows[n_known:])
    column = ColumnEntries(rows[:n_known], values[:n_known], default, n_default, is_nominal)
    if is_nominal:
        gain, branch_bits, middle = _score_nominal(sums, known, column, min_leaf)
    else:
        gain, branch_bits, middle = _score_numeric(sums, known, node, column, min_leaf, cuts)
    bring_back(sums, rows[n_known:])
    missing_bits = h(sums, node.weight - known.weight)
    return gain, h(sums, node.weight) - branch_bits - missing_bits, middle


@inline
def _score_nominal(
    sums: ClassSums, known: Total, column: ColumnEntries, min_leaf: int
) -> tuple[float, float, float]:
    gain, branch_bits, large_branches = information(sums, known), 0.0, 0
    first, n_moved, is_default = 0, 0, False
    while not is_default:
        is_default = first == len(column.rows)
        if is_default:
            branch = remainder(sums, known, n_moved)
        else:
            end = _end_of_run(column.values, first)
            branch, n_moved = move_branch(sums, column.rows[first:end], n_moved)
            first = end
        gain -= information(sums, branch)
        branch_bits += h(sums, branch.weight)
        large_branches += at_most(min_leaf, branch.weight)
    return snap_to_zero(gain) if large_branches >= 2 else UNUSABLE, branch_bits, math.nan


@inline
def _end_of_run(values: Floats, first: int) -> int:
    if values[first] == values[-1]:  # as in every two-valued column
        return len(values)
    end = first + 1
    while values[end] == values[first]:
        end += 1
    return end


@inline
def _score_numeric(
    sums: ClassSums, known: Total, node: Total, column: ColumnEntries, min_leaf: int, cuts: Cuts
) -> tuple[float, float, float]:
    least = min_branch_weight(known.weight, len(sums.known), min_leaf)
    n_below = _weigh_cuts(sums, known, column, cuts)
    before, best, best_gain, n_cuts = information(sums, known), 0, 0.0, 0
    for i in range(len(column.rows) if column.n_default else n_below):
        lower, upper = _neighbours(column, n_below, i)
        moved, stayed = cuts.moved_weight[i], known.weight - cuts.moved_weight[i]
        if has_gap(lower, upper) and at_most(least, min(moved, stayed)):
            n_cuts += 1
            gain = before - (h(sums, moved) + h(sums, stayed) - cuts.bits[i])
            if gain - best_gain > EPSILON * node.weight:
                best, best_gain = i, gain
    gain = corrected_gain(best_gain, n_cuts, node.weight)
    if gain == UNUSABLE:
        return UNUSABLE, 0.0, 0.0
    moved, (lower, upper) = cuts.moved_weight[best], _neighbours(column, n_below, best)
    return gain, h(sums, moved) + h(sums, known.weight - moved), midpoint(lower, upper)


@inline
def _weigh_cuts(sums: ClassSums, known: Total, column: ColumnEntries, cuts: Cuts) -> int:
    """Approach the default value from below and from above, so that its rows never move.

    Return the number of cuts below it. If no row has that value, all of them count as below.
    """
    n_below = len(column.rows) - 1
    if column.n_default:
        n_below = 0
        while n_below < len(column.rows) and column.values[n_below] < column.default:
            n_below += 1
        _sweep(sums, known, column.rows, cuts, range(len(column.rows) - 1, n_below - 1, -1))
        move_back(sums, column.rows[n_below:])
    _sweep(sums, known, column.rows, cuts, range(n_below))
    move_back(sums, column.rows[:n_below])
    return n_below


@inline
def _sweep(sums: ClassSums, known: Total, rows: Array, cuts: Cuts, entries: range) -> None:
    weight, bits = 0.0, known.bits
    for entry in entries:
        i = np.uint64(entry)
        weight += sums.row_weights[rows[i]]
        bits += move_row(sums, rows[i])
        cuts.moved_weight[i], cuts.bits[i] = weight, bits


@inline
def _neighbours(column: ColumnEntries, n_below: int, i: int) -> tuple[float, float]:
    """The values on either side of entry i's cut."""
    value = column.values[np.uint64(i)]
    if i >= n_below:
        return column.default if i == n_below else column.values[np.uint64(i - 1)], value
    is_last = column.n_default > 0 and i + 1 == n_below
    return value, column.default if is_last else column.values[np.uint64(i + 1)]


class NodeEntries(NamedTuple):
    """The entries within a node: `start[i]:start[i + 1]` are those of `feature[i]`."""

    feature: Array
    start: Array
    row: Array
    value: Floats


class Candidates(NamedTuple):
    """A node's usable columns, left to right. Information is in bits, summed over the rows."""

    column: Array
    gain: Floats
    split_info: Floats
    midpoint: Floats  # of the best cut, by column


class Scratch(NamedTuple):
    sums: ClassSums
    cuts: Cuts
    candidates: Candidates


@allocating
def grow(problem: Problem, min_leaf: int) -> Array:
    features, scratch = problem.features, _new_scratch(problem)
    entries, nodes, count = features.entries, np.empty(1, NODE), 1
    everything = NodeEntries(
        np.arange(len(entries.default)), entries.start, entries.row, entries.value
    )
    pending = [(0, all_rows(problem), everything)]
    while pending:
        index, sample, parents_entries = pending.pop()
        node = nodes[index]
        make_leaf(node)
        recount(problem, sample, node)
        if exceeds(2 * min_leaf, node.weight) or node.errors < EPSILON:
            continue
        total = load_node(scratch.sums, sample.rows, sample.weights)
        own = _entries_of_node(parents_entries, scratch.sums.row_weights)
        column = _best_column(problem, scratch, sample, total, own, min_leaf)
        unload_node(scratch.sums, sample.rows)
        if column < 0:
            continue
        middle = scratch.candidates.midpoint[column]
        set_split(features, node, column, middle, count)
        parts = divide(problem, sample, node)
        heaviest = _heaviest(parts)
        if len(parts) == 2 and not exceeds(node.weight, parts[heaviest].weights.sum()):
            make_leaf(node)  # the threshold's tolerance swallowed the cut
            continue
        # The heaviest is grown last, so that few entries are kept at once however deep the tree.
        for turn in range(len(parts)):
            branch = (heaviest + turn) % len(parts)
            pending.append((count + branch, parts[branch], own))
        count += len(parts)
        nodes = _with_room(nodes, count)
    return nodes[:count]


@allocating
def _new_scratch(problem: Problem) -> Scratch:
    features, n = problem.features, len(problem.y)
    width = features.matrix.n_features
    return Scratch(
        new_class_sums(problem.y, len(problem.class_weights), features.n_log_n),
        Cuts(np.empty(n), np.empty(n)),
        Candidates(np.empty(width, np.int64), np.empty(width), np.empty(width), np.empty(width)),
    )


@allocating
def _with_room(nodes: Array, count: int) -> Array:
    if count <= len(nodes):
        return nodes
    larger = np.empty(2 * count, NODE)
    for index in range(len(nodes)):
        larger[index] = nodes[index]
    return larger


@allocating
def _heaviest(parts: list[Sample]) -> int:
    return int(np.array([part.weights.sum() for part in parts]).argmax())


@allocating
def _entries_of_node(parents: NodeEntries, row_weights: Floats) -> NodeEntries:
    """A feature with no entries left is constant from here down, and is dropped."""
    feature, start = np.empty_like(parents.feature), np.zeros_like(parents.start)
    rows, values = np.empty_like(parents.row), np.empty_like(parents.value)
    width, size = 0, 0
    for i in range(len(parents.feature)):
        for at in range(np.uint64(parents.start[i]), np.uint64(parents.start[i + 1])):
            row = parents.row[at]
            rows[np.uint64(size)], values[np.uint64(size)] = row, parents.value[at]
            size += row_weights[row] > 0
        feature[width], start[width + 1] = parents.feature[i], size
        width += size > start[width]
    return NodeEntries(feature[:width], start[: width + 1], rows[:size], values[:size])


@inner
def _best_column(
    problem: Problem, scratch: Scratch, sample: Sample, node: Total, own: NodeEntries, min_leaf: int
) -> int:
    features, found, count = problem.features, scratch.candidates, 0
    for i, feature in enumerate(own.feature):
        start, end = own.start[i], own.start[i + 1]
        column = ColumnEntries(
            own.row[start:end],
            own.value[start:end],
            features.entries.default[feature],
            len(sample.rows) - (end - start),
            features.n_values[feature] > 0,
        )
        gain, split_info, middle = score_column(scratch.sums, node, column, min_leaf, scratch.cuts)
        found.column[count], found.gain[count], found.split_info[count] = feature, gain, split_info
        found.midpoint[feature] = middle
        count += gain != UNUSABLE
    return _choose(found, count, node.weight, features.many_valued)


@inner
def _choose(found: Candidates, count: int, weight: float, many_valued: Array) -> int:
    """The column of best gain ratio among those of at least average gain, or -1."""
    total, n_averaged = 0.0, 0
    for i in range(count):
        if not many_valued[found.column[i]]:
            total, n_averaged = total + max(found.gain[i], 0.0), n_averaged + 1
    least_gain = total / n_averaged - GAIN_SLACK * weight if n_averaged else math.inf
    chosen, ratio_to_beat = -1, EPSILON
    for i in range(count):
        gain, split_info = found.gain[i], found.split_info[i]
        if gain >= max(least_gain, ratio_to_beat * split_info) and split_info >= EPSILON:
            chosen, ratio_to_beat = found.column[i], gain / split_info + EPSILON
    return chosen


@allocating
def prune(problem: Problem, nodes: Array, options: KernelOptions) -> None:
    """Children first. A node that changes is entered again, which recounts all below it."""
    estimates = np.empty(len(nodes))
    pending = [(0, all_rows(problem), False)]
    while pending:
        index, sample, children_are_done = pending.pop()
        node = nodes[index]
        if children_are_done:
            if _decide(problem, nodes, index, sample, estimates, options) != KEEP:
                pending.append((index, sample, False))
            continue
        recount(problem, sample, node)
        estimates[index] = estimated_errors(node.weight, node.errors, options)
        if node.n_branches:
            pending.append((index, sample, True))
            for branch, part in enumerate(divide(problem, sample, node)):
                pending.append((node.first_child + branch, part, False))


@allocating
def _decide(
    problem: Problem,
    nodes: Array,
    index: int,
    sample: Sample,
    estimates: Floats,
    options: KernelOptions,
) -> int:
    node = nodes[index]
    heaviest = heaviest_child(nodes, node)
    as_leaf, as_tree, as_branch = estimates[index], 0.0, math.inf
    for child in children(node):
        as_tree += estimates[child]
    if options.subtree_raising:
        as_branch = _errors_below(problem, nodes, heaviest, sample, options)
    verdict = pruning_verdict(as_leaf, as_tree, as_branch)
    if verdict == KEEP:
        estimates[index] = as_tree
    elif verdict == MAKE_LEAF:
        make_leaf(node)
    else:
        raise_child(node, nodes[heaviest])
    return verdict


@allocating
def _errors_below(
    problem: Problem, nodes: Array, top: int, sample: Sample, options: KernelOptions
) -> float:
    """The estimated errors of a subtree, were it given `sample`."""
    total, pending = 0.0, [(top, sample)]
    while pending:
        index, sample = pending.pop()
        node = nodes[index]
        if node.n_branches == 0:
            weight, errors, _ = weigh(problem, sample)
            total += estimated_errors(weight, errors, options)
            continue
        for branch, part in enumerate(divide(problem, sample, node)):
            pending.append((node.first_child + branch, part))
    return total


def fit_on_plain_path(columns, y, n_classes, options):
    problem = Problem(columns.features, y.astype(np.uint32), np.zeros(n_classes))
    return Tree(*_fit(problem, KernelOptions.of(options)), n_classes)


@kernel
def _fit(whole_problem: Problem, options: KernelOptions) -> tuple[Array, ClassWeights]:
    problem = by_reference(whole_problem)
    grown = grow(problem, options.min_leaf)
    collapse(grown, len(grown), np.empty(len(grown)))
    if options.prune:
        prune(problem, grown, options)
    nodes = np.empty(len(grown), NODE)
    nodes = nodes[: copy_reachable(grown, nodes, np.empty(len(grown), np.int64))].copy()
    return nodes, _class_weights(problem, nodes)


@allocating
def _class_weights(problem: Problem, nodes: Array) -> ClassWeights:
    """The classes present wherever a prediction can end: a leaf, or an empty leaf's parent."""
    start, end = np.zeros(len(nodes), np.int64), np.zeros(len(nodes), np.int64)
    labels, weights = [0][:0], [0.0][:0]
    pending = [(0, all_rows(problem))]
    while pending:
        index, sample = pending.pop()
        node = nodes[index]
        can_stop = node.n_branches == 0
        for child in children(node):
            can_stop |= nodes[child].weight < EPSILON
        start[index] = len(labels)
        if can_stop:
            tally(problem, sample)
            for label, weight in enumerate(problem.class_weights):
                if weight > 0:
                    labels.append(label)
                    weights.append(weight)
            problem.class_weights[:] = 0
        end[index] = len(labels)
        if node.n_branches:
            for branch, part in enumerate(divide(problem, sample, node)):
                pending.append((node.first_child + branch, part))
    return ClassWeights(start, end, np.array(labels), np.array(weights))
