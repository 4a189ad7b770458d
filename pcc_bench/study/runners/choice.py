"""Which runner a request gets."""

from collections.abc import Callable

from pcc_bench.config.own_code import CodeAtStart
from pcc_bench.config.study import Config
from pcc_bench.errors import RunError
from pcc_bench.study.request import Request
from pcc_bench.study.runners.batch import Runner
from pcc_bench.study.runners.local import OneAtATime, SideBySide


def choose_runner(request: Request, say: Callable[[str], None]) -> Runner:
    isolated, code = _needs_child_process(request.config), CodeAtStart(request.config.code_paths())
    if request.scheduler is None:
        jobs = request.jobs
        return OneAtATime(code, isolated=isolated) if jobs == 1 else SideBySide(code, jobs)
    try:
        from pcc_bench.study.runners.cluster import Cluster
    except ImportError as error:
        raise RunError(
            f'--scheduler needs Dask ({error}). Install it with: pip install "pcc-bench[dask]"'
        ) from None
    return Cluster(request.scheduler, say, isolated, code.sources)


def _needs_child_process(config: Config) -> bool:
    """Only there can a job be ended at its time limit, or others' code crash without harm."""
    return bool(config.code_paths()) or any(
        config.timeout_of(variant) or variant.learner.is_foreign or not variant.method.takes_learner
        for variant in config.variants()
    )
