"""Runners on this machine: one job at a time, or `--jobs` side by side."""

from collections.abc import Iterator

from pcc_bench.chain.workers import usable_cores
from pcc_bench.config.own_code import CodeAtStart
from pcc_bench.study.runners.batch import Result, Work
from pcc_bench.study.runners.executor import Executor
from pcc_bench.study.runners.job_process import JobProcess, next_results


class OneAtATime:
    width = 1

    def __init__(self, code: CodeAtStart, *, isolated: bool) -> None:
        self._code, cores = code, usable_cores()
        self._executor = JobProcess(cores, code.folder) if isolated else Executor(cores)

    def run(self, work: Work) -> Iterator[list[Result]]:
        for dataset, batch in work:
            yield from ([result] for result in self._executor.run(dataset, batch, alone=True))

    def close(self) -> None:
        self._executor.close()
        self._code.close()


class SideBySide:
    def __init__(self, code: CodeAtStart, width: int) -> None:
        self._code, self.width = code, width
        self._processes = [JobProcess(usable_cores(), code.folder) for _ in range(width)]

    def run(self, work: Work) -> Iterator[list[Result]]:
        for dataset, batch in work:
            free = next(process for process in self._processes if not process.specs)
            free.assign(dataset, batch, alone=False)
            free.start_next()
            while all(process.specs for process in self._processes):
                yield from self._collect()
        while any(process.specs for process in self._processes):
            yield from self._collect()

    def close(self) -> None:
        for process in self._processes:
            process.close()
        self._code.close()

    def _collect(self) -> Iterator[list[Result]]:
        if results := next_results(self._processes):
            for process in self._processes:
                process.start_next()  # they work on while the results are stored
            yield results
