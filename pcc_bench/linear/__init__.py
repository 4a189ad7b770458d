"""L2 logistic regression for many labels at once, on arrays."""

from pcc_bench.linear.design import Design, Scaling
from pcc_bench.linear.fit import choose_C, solve, warm_up
from pcc_bench.linear.weights import Weights

__all__ = ["Design", "Scaling", "Weights", "choose_C", "solve", "warm_up"]
