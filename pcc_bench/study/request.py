"""What `pcc run` is asked to do, and what it did."""

from dataclasses import dataclass, field
from pathlib import Path

from pcc_bench.config.study import Config
from pcc_bench.store.jobs import Job


@dataclass(frozen=True)
class Request:
    config: Config  # under --only, --seeds and --folds
    listed: Config  # as the file has it
    folder: Path
    seeds_given: bool = False
    folder_given: bool = True  # False if it was only derived from the config's name
    jobs: int = 1
    oversubscribe: bool = False
    replay: Path | None = None
    scheduler: str | None = None
    rerun: frozenset[str] = frozenset()  # methods, by their names in the results
    force: bool = False
    debug: bool = False


@dataclass
class Outcome:
    ran: int = 0
    done_before: int = 0
    remeasured: int = 0  # got new measures from their stored predictions
    set_aside: int = 0  # finished under another config, data file or flags
    left_out: int = 0  # of a replay, for want of a finishing order
    never_run: int = 0  # those of them that the replayed study does not have at all
    failures: list[tuple[Job, str]] = field(default_factory=list)
    not_finished: list[tuple[Job, str]] = field(default_factory=list)  # in this or an earlier run
    unavailable: dict[str, str] = field(default_factory=dict)
    hosts: set[str] = field(default_factory=set)
    wall_s: float = 0.0

    @property
    def succeeded(self) -> bool:
        return not (self.failures or self.unavailable or self.never_run)
