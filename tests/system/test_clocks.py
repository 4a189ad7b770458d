import sys
import time
from itertools import pairwise

import numba
import pytest

from pcc_bench.chain.intrinsics import cpu_time, wall_time
from pcc_bench.system.clocks import cpu_clock, wall_clock


@pytest.mark.parametrize("in_python, in_kernel", [(wall_clock, wall_time), (cpu_clock, cpu_time)])
def test_python_and_kernels_read_the_same_fine_clock(in_python, in_kernel):
    compiled = numba.njit(lambda: in_kernel())
    compiled()
    readings = [clock() for _ in range(1000) for clock in (in_python, compiled)]
    steps = [later - earlier for earlier, later in pairwise(readings)]
    assert min(steps) > -1e-6
    assert 0 < min(step for step in steps if step > 0) < 1e-4


@pytest.mark.skipif(sys.platform == "win32", reason="elapsed time stands in for CPU time there")
def test_the_cpu_clock_stands_while_the_thread_sleeps():
    started = cpu_clock()
    time.sleep(0.05)
    assert cpu_clock() - started < 0.04
