"""Build one tree on the plain path."""

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import allocating, kernel
from pcc_bench.jit.references import by_reference
from pcc_bench.tree.model import Tree
from pcc_bench.tree.nodes import NODE, children, collapse, copy_reachable
from pcc_bench.tree.options import KernelOptions
from pcc_bench.tree.plain.grow import grow
from pcc_bench.tree.plain.prune import prune
from pcc_bench.tree.plain.sample import Problem, all_rows, divide, tally
from pcc_bench.tree.predict import ClassWeights
from pcc_bench.tree.rules import EPSILON


def finish_plain(problem: Problem, grown: Array, options: KernelOptions) -> Tree:
    return Tree(*_finish_kernel(problem, grown, options), len(problem.class_weights))


def _grow(problem: Problem, options: KernelOptions) -> Array:
    grown = grow(by_reference(problem), options.min_leaf)
    collapse(grown, len(grown), np.empty(len(grown)))
    return grown


def _finish(
    whole_problem: Problem, grown: Array, options: KernelOptions
) -> tuple[Array, ClassWeights]:
    problem = by_reference(whole_problem)
    if options.prune:
        prune(problem, grown, options)
    nodes = np.empty(len(grown), NODE)
    nodes = nodes[: copy_reachable(grown, nodes, np.empty(len(grown), np.int64))].copy()
    return nodes, _class_weights(problem, nodes)


grow_plain = kernel(_grow, "C4.5 for many classes")
_finish_kernel = kernel(_finish, "C4.5 for many classes")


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
