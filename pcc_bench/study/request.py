"""What `pcc run` was asked to do."""

from dataclasses import dataclass
from pathlib import Path

from pcc_bench.config.study import Config
from pcc_bench.data.source import Source


@dataclass(frozen=True)
class Request:
    config: Config  # under --only, --seeds and --folds
    listed: tuple[Source, ...]  # the config's datasets before --only
    folder: Path
    jobs: int = 1
    oversubscribe: bool = False
    replay: Path | None = None
    scheduler: str | None = None
