"""The clocks that time a build, in seconds. chain/intrinsics.py has the same two for kernels.

`wall_clock` is one that all processes share. `cpu_clock` runs while the calling thread does.
"""

import sys
import time

if sys.platform == "win32":
    # Windows counts a thread's CPU time in steps of 16 ms, and most labels take less than one.
    # Elapsed time stands in for it, which is the same while the thread has a core to itself.
    wall_clock = cpu_clock = time.perf_counter
else:
    cpu_clock = time.thread_time

    def wall_clock() -> float:
        return time.clock_gettime(time.CLOCK_MONOTONIC)
