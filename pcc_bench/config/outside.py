"""`{predictions: DIR}`: a method that another program has run."""

from pathlib import Path
from typing import Any, NoReturn

from pydantic import Field

from pcc_bench.errors import InputError
from pcc_bench.methods.base import Method
from pcc_bench.validation import one_of


class OutsideMethod(Method):
    takes_learner = False
    takes_unknown = True

    folder: Path = Field(Path(), exclude=True)  # its files decide the results, and not its place

    @classmethod
    def of_entry(cls, given: dict[str, Any], config_folder: Path | None) -> "OutsideMethod":
        """The folder need not exist yet, since `pcc folds` reads the same config."""
        for key in given:
            one_of("key beside predictions", key, ("predictions", "name"))
        folder = Path(str(given["predictions"])).expanduser()
        return cls(folder=((config_folder or Path()) / folder).resolve())

    @property
    def name(self) -> str:
        return self.folder.name

    def fit(self, *_: Any) -> NoReturn:
        raise InputError(f"{self.name} holds another program's predictions, and cannot be fitted.")
