"""Error-based pruning with subtree raising, for weighted rows."""

import math

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import allocating
from pcc_bench.tree.nodes import children, heaviest_child, make_leaf, raise_child
from pcc_bench.tree.options import KernelOptions
from pcc_bench.tree.plain.sample import Problem, Sample, all_rows, divide, recount, weigh
from pcc_bench.tree.rules import KEEP, MAKE_LEAF, estimated_errors, pruning_verdict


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
