"""Error-based pruning with subtree raising, for a tree that tests no column with missing values.

Words make a tree that is one long spine, and most of its nodes are raised in turn. J48 then sends
all rows down again, and tries raising at every node below. Three things spare that work:

- A row never leaves a node that is still in the tree. So only the siblings' rows go down after a
  raise, and only the nodes that they reach are pruned again.
- For the same reason, the leaf that a row reached in a trial holds until that leaf is cut off.
- A row of weight 1 never lowers a leaf's estimate, so a trial ends as soon as it has lost.

Pruning never loops over the classes, so it also serves the plain path's trees of many classes.
"""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats, Record
from pcc_bench.jit import inline, inner, kernel
from pcc_bench.jit.references import by_reference
from pcc_bench.tree.fast.bitmaps import empty_bitmaps, has_bit
from pcc_bench.tree.fast.layout import SORTED, Layout
from pcc_bench.tree.fast.routing import child_in_turn
from pcc_bench.tree.fast.workspace import SPAN, Tallies
from pcc_bench.tree.features import Features
from pcc_bench.tree.matrix import cell
from pcc_bench.tree.nodes import branch_of, children, heaviest_child, make_leaf, raise_child
from pcc_bench.tree.options import KernelOptions
from pcc_bench.tree.rules import KEEP, MAKE_LEAF, estimated_errors, pruning_verdict

_LONG_WAY = 16  # in tests; a shorter one must not push a long one out of a row's memory
_LEAST_CONFIDENCE = 1e-9  # below this, a row can lower an estimate after all


class Pruning(NamedTuple):
    """The fields are those of a Workspace."""

    features: Features
    layout: Layout
    options: KernelOptions
    inputs: Array  # their bitmaps
    y: Array
    nodes: Array
    class_weights: Floats  # kept up to date, unless it is empty
    node_errors: Floats
    spans: Array
    keys: Array
    spare: Array
    tallies: Tallies


@inner
def meets_missing_values(nodes: Array, has_gaps: Array) -> bool:
    for node in nodes:  # noqa: SIM110 (numba has no `any` of a generator)
        if node.n_branches and has_gaps[node.column]:
            return True
    return False


def prune_grown(
    features: Features, layout: Layout, y: Array, nodes: Array, options: KernelOptions
) -> None:
    """Prune a tree whose rows are not listed, by handing them all down from its root as new."""
    spans, tallies = np.zeros(len(nodes), SPAN), Tallies.of(len(nodes), len(y), y.max() + 1)
    keys, no_weights = 2 * np.arange(len(y), dtype=np.uint32), np.empty((0, 0))
    by_node = nodes, no_weights, np.empty(len(nodes)), spans
    no_inputs = empty_bitmaps(0, 0)
    _prune_grown(
        Pruning(features, layout, options, no_inputs, y, *by_node, keys, keys.copy(), tallies)
    )


def _prune_from_root(whole: Pruning) -> None:
    for index in range(len(whole.nodes)):  # parents come first
        node = whole.nodes[index]
        whole.spans[index].largest = heaviest_child(whole.nodes, node)
        for child in children(node):
            whole.nodes[child].weight = whole.nodes[child].errors = 0.0
            whole.nodes[child].positives = 0.0
        _reset(whole.tallies.by_node[index])
    whole.spans[0].end = whole.tallies.by_node[0].n_new = len(whole.y)
    prune(by_reference(whole))


_prune_grown = kernel(_prune_from_root, "C4.5 for many classes")


@inner
def start_tallies(tree: Pruning) -> None:
    """From the class weights that growing has left."""
    for index in range(len(tree.nodes)):
        tally, by_class = tree.tallies.by_node[index], tree.class_weights[index]
        _reset(tally)
        for label in range(1, len(by_class)):
            tally.runner_up = max(tally.runner_up, min(by_class[label], by_class[tally.majority]))
            if by_class[label] > by_class[tally.majority]:
                tally.majority = label


@inline
def _reset(tally: Record) -> None:
    tally.is_due, tally.is_cut_off, tally.n_new = True, False, 0
    tally.majority, tally.runner_up = 0, 0.0
    tally.n_tried, tally.tried_weight, tally.tried_errors = 0, 0.0, 0.0


@inner
def prune(tree: Pruning) -> None:
    """Children first. `node_errors` keeps the estimate of each finished subtree."""
    tallies, stack, depth = tree.tallies.by_node, tree.tallies.stack, 1
    stack[0] = 0
    tree.tallies.serial[0] += len(tallies)
    while depth:
        index = stack[depth - 1]
        node, tally = tree.nodes[index], tallies[index]
        if node.n_branches == 0:
            tree.node_errors[index] = estimated_errors(node.weight, node.errors, tree.options)
            tally.is_due, tally.n_new, depth = False, 0, depth - 1
        elif tally.is_due:
            _note_shortcut(tree, index)
            if tally.n_new:
                _hand_down(tree, index, tally.n_new)
            tally.is_due, tally.n_new = False, 0
            for child in children(node):
                stack[depth] = child
                depth += tallies[child].is_due
        elif _decide(tree, index) == KEEP:
            depth -= 1


@inline
def _decide(tree: Pruning, index: int) -> int:
    node, options = tree.nodes[index], tree.options
    heaviest = heaviest_child(tree.nodes, node)
    as_leaf = estimated_errors(node.weight, node.errors, options)
    as_tree, as_branch = 0.0, math.inf
    for child in children(node):
        as_tree += tree.node_errors[child]
    if options.subtree_raising and tree.nodes[heaviest].n_branches:
        # Above this, the verdict is the same whatever the trial's errors are.
        lost = as_leaf - 0.09 if as_leaf < as_tree + 0.1 else as_tree + 0.11
        can_stop = not tree.layout.has_weights and options.confidence > _LEAST_CONFIDENCE
        as_branch = _errors_if_raised(tree, index, heaviest, lost if can_stop else math.inf)
    verdict = pruning_verdict(as_leaf, as_tree, as_branch)
    if verdict == KEEP:
        tree.node_errors[index] = as_tree
        return verdict
    for child in children(node):
        if child != heaviest or verdict == MAKE_LEAF:
            for below in tree.tallies.listed[: _list_subtree(tree, child)]:
                tree.tallies.by_node[below].is_cut_off = True
    if verdict == MAKE_LEAF:
        make_leaf(node)
    else:
        _raise(tree, index, heaviest)
    return verdict


@inline
def _list_subtree(tree: Pruning, top: int) -> int:
    """Put its nodes in `tallies.listed`, and return their number."""
    listed, count, at = tree.tallies.listed, 1, 0
    listed[0] = top
    while at < count:
        for child in children(tree.nodes[listed[at]]):
            listed[count] = child
            count += 1
        at += 1
    return count


@inline
def _sibling_key(tree: Pruning, span: Record, own: Record, i: int) -> int:
    """Of the i-th row that is in `span` but not in `own`."""
    at = span.start + i
    return int(tree.keys[np.uint64(at if at < own.start else at + own.end - own.start)])


@inner
def _raise(tree: Pruning, index: int, child: int) -> None:
    """The siblings' rows go to the end of the node's span, as its new rows."""
    span, own, tally = tree.spans[index], tree.spans[child], tree.tallies.by_node[index]
    tally.is_due, tally.n_new = True, span.end - span.start - (own.end - own.start)
    for i in range(tally.n_new):
        tree.spare[i] = _sibling_key(tree, span, own, i)
    _move(tree, child, span.start - own.start)
    for i in range(tally.n_new):
        tree.keys[own.end + i] = tree.spare[i]
    raise_child(tree.nodes[index], tree.nodes[child])
    span.largest = own.largest


@inline
def _move(tree: Pruning, top: int, by: int) -> None:
    """Shift a subtree's rows within `keys`."""
    if by == 0:
        return
    start, end = tree.spans[top].start, tree.spans[top].end
    for i in range(end - start):
        at = end - 1 - i if by > 0 else start + i
        tree.keys[np.uint64(at + by)] = tree.keys[np.uint64(at)]
    for index in tree.tallies.listed[: _list_subtree(tree, top)]:
        tree.spans[index].start += by
        tree.spans[index].end += by


@inner
def _hand_down(tree: Pruning, index: int, n_new: int) -> None:
    """Move the new rows from the end of a node's span to the ends of its children's."""
    node, span, tallies = tree.nodes[index], tree.spans[index], tree.tallies.by_node
    going_to, ahead = tree.tallies.links, n_new
    for i in range(n_new):
        tree.spare[i] = tree.keys[span.end - n_new + i]
        going_to[i] = _child_for(tree, index, tree.spare[i] >> 1)
        tallies[going_to[i]].n_new += 1
    for turn in range(node.n_branches - 1, -1, -1):
        child = child_in_turn(node, span, turn)
        ahead -= tallies[child].n_new
        _move(tree, child, ahead)
    for i in range(n_new):
        _add(tree, going_to[i], tree.spare[i])
    for child in children(node):
        own, tally = tree.nodes[child], tallies[child]
        if tally.runner_up > own.weight - own.errors:
            keys = tree.keys[tree.spans[child].start : tree.spans[child].end]
            tally.majority, own.errors, tally.runner_up = _count(tree, keys)


@inline
def _add(tree: Pruning, index: int, key: int) -> None:
    node, span, tally = tree.nodes[index], tree.spans[index], tree.tallies.by_node[index]
    label, weight = tree.y[np.uint64(key >> 1)], tree.features.weights[np.uint64(key >> 1)]
    tree.keys[span.end], span.end, tally.is_due = key, span.end + 1, True
    node.weight += weight
    node.positives += weight * (label == 1)
    node.errors += weight * (label != tally.majority)
    tally.runner_up += weight * (label != tally.majority)
    if len(tree.class_weights):
        tree.class_weights[index, label] += weight


@inner
def _count(tree: Pruning, keys: Array) -> tuple[int, float, float]:
    """The rows' heaviest class, their weight outside it, and the weight of the next class."""
    by_class, majority, heaviest, runner_up, total = tree.tallies.by_class, 0, 0.0, 0.0, 0.0
    for key in keys:
        by_class[tree.y[key >> 1]] += tree.features.weights[key >> 1]
    for key in keys:
        label = tree.y[key >> 1]
        weight, by_class[label] = by_class[label], 0.0
        majority = label if weight > heaviest else majority
        total, runner_up = total + weight, max(runner_up, min(weight, heaviest))
        heaviest = max(heaviest, weight)
    return majority, total - heaviest, runner_up


@inner
def _errors_if_raised(tree: Pruning, index: int, top: int, lost: float) -> float:
    """Of child `top`, given its siblings' rows too. Above `lost`, only a lower bound."""
    span, own, tallies = tree.spans[index], tree.spans[top], tree.tallies
    errors: float = tree.node_errors[top]
    n_rows, n_sent, n_leaves = span.end - span.start - (own.end - own.start), 0, 0
    while n_sent < n_rows and errors <= lost:
        first, n_sent = n_sent, int(min(1.5 * (n_sent + lost - errors) + 1, n_rows))
        for i in range(first, n_sent):
            row = _sibling_key(tree, span, own, i) >> 1
            leaf = tallies.listed[n_leaves] = _leaf_for(tree, top, row)
            tally, weight = tallies.by_node[np.uint64(leaf)], tree.features.weights[np.uint64(row)]
            n_leaves += tally.n_tried == 0
            tally.n_tried += 1
            tally.tried_weight += weight
            tally.tried_errors += weight * (tree.y[np.uint64(row)] != tally.majority)
            tallies.links[np.uint64(row)], tally.last_tried = tally.last_tried, row
        errors = tree.node_errors[top]
        for leaf in tallies.listed[:n_leaves]:
            errors += _errors_in_trial(tree, leaf) - tree.node_errors[leaf]
    for leaf in tallies.listed[:n_leaves]:
        tally = tallies.by_node[leaf]
        tally.n_tried, tally.tried_weight, tally.tried_errors = 0, 0.0, 0.0
    return errors


@inline
def _errors_in_trial(tree: Pruning, leaf: int) -> float:
    """The leaf's rows are counted anew only if another class may have overtaken its majority."""
    node, span, tally = tree.nodes[leaf], tree.spans[leaf], tree.tallies.by_node[leaf]
    weight, errors = node.weight + tally.tried_weight, node.errors + tally.tried_errors
    if len(tree.tallies.by_class) == 2:
        errors = min(errors, weight - errors)
    elif tally.runner_up + tally.tried_errors > weight - errors:
        size, row = span.end - span.start, tally.last_tried
        for i in range(size):
            tree.spare[i] = tree.keys[span.start + i]
        for i in range(size, size + tally.n_tried):
            tree.spare[i], row = 2 * row, tree.tallies.links[row]
        errors = _count(tree, tree.spare[: size + tally.n_tried])[1]
    return estimated_errors(weight, errors, tree.options)


@inline
def _leaf_for(tree: Pruning, top: int, row: int) -> int:
    known, start = tree.tallies.by_row[np.uint64(row)], tree.tallies.serial[0] + top
    if known.start == start and not tree.tallies.by_node[known.leaf].is_cut_off:
        return int(known.leaf)
    index, n_tests = top, 0
    while tree.nodes[np.uint64(index)].n_branches:
        index, n_tests = _child_for(tree, index, row), n_tests + 1
    if n_tests >= _LONG_WAY:
        known.start, known.leaf = start, index
    return index


@inline
def _note_shortcut(tree: Pruning, index: int) -> None:
    node, shortcut, layout = tree.nodes[index], tree.tallies.shortcuts[index], tree.layout
    shortcut.child = 0
    if node.column < len(layout.kind) and layout.kind[node.column] != SORTED:
        default = tree.features.entries.default[node.column]
        shortcut.child = node.first_child + branch_of(node, default)
        shortcut.first_bit = 32 * layout.marks.start[node.column]
        shortcut.mask = layout.marks.mask[node.column]


@inline
def _child_for(tree: Pruning, index: int, row: int) -> int:
    shortcut, layout = tree.tallies.shortcuts[np.uint64(index)], tree.layout
    bit = shortcut.first_bit + (row & shortcut.mask)
    if shortcut.child and not has_bit(layout.marks.bits, bit):
        return int(shortcut.child)
    node = tree.nodes[np.uint64(index)]
    if node.column >= len(layout.kind):
        value = 1.0 * has_bit(tree.inputs[node.column - len(layout.kind)], row)
    elif layout.kind[node.column] == SORTED:
        value = layout.sorted.values[layout.sorted.place[node.column], np.uint64(row)]
    else:
        value = cell(tree.features.matrix, row, node.column)
    return int(node.first_child + branch_of(node, value))
