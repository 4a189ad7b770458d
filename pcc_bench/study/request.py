"""What `pcc run` was asked to do."""

from dataclasses import dataclass
from pathlib import Path

from pcc_bench.config.study import Config


@dataclass(frozen=True)
class Request:
    config: Config  # under --only, --seeds and --folds
    listed: Config  # as the file has it
    folder: Path
    seeds_given: bool = False
    jobs: int = 1
    oversubscribe: bool = False
    replay: Path | None = None
    scheduler: str | None = None
    rerun: frozenset[str] = frozenset()  # methods, by their names in the results
    debug: bool = False
