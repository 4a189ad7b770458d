"""How much each column tells a fitted tree."""

import math
from collections import Counter

import numpy as np

from pcc_bench.arrays import Floats
from pcc_bench.tree.model import Tree


def information_gains(tree: Tree, n_columns: int) -> Floats:
    """By column, the entropy of the training rows' classes that its tests remove, in bits a row."""
    starts, ends, classes, weights = (part.tolist() for part in tree.class_weights)
    tests = tree.nodes[["column", "first_child", "n_branches"]].tolist()
    gains, pending = np.zeros(n_columns), dict[int, Counter[int]]()
    for index in reversed(range(tree.n_nodes)):  # a node comes before its children
        column, first_child, n_branches = tests[index]
        held = Counter[int]()
        if n_branches == 0:
            span = slice(starts[index], ends[index])
            held.update(dict(zip(classes[span], weights[span], strict=True)))
        else:
            children = [pending.pop(first_child + branch) for branch in range(n_branches)]
            for child in children:
                held.update(child)
            gains[column] += max(0, _bits(held) - sum(map(_bits, children)))
        pending[index] = held
    return gains / pending[0].total()


def _bits(by_class: Counter[int]) -> float:
    total = by_class.total()
    return sum(weight * math.log2(total / weight) for weight in by_class.values() if weight > 0)
