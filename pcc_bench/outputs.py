"""The guard by which no command replaces or deletes a file that it did not write.

    outputs = Outputs(force)
    outputs.check(model, picture)          # before long work
    outputs.write(model, content)
    with outputs.draft(picture) as draft:
        figure.savefig(draft, format="png")

Each file that is written leaves two empty marks in the user's cache: one for its place, and one
for its name and content. So a command can be repeated, also after its folder has moved, while an
output that was edited is the user's. Nothing is added to the outputs or to their folders.
"""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pcc_bench.errors import InputError
from pcc_bench.paths import cache_dir
from pcc_bench.system.files import clear_drafts, replacing


@dataclass(frozen=True)
class Outputs:
    """`is_ours` judges a file that has no marks, as after another machine or release wrote it."""

    force: bool = False
    is_ours: Callable[[Path], bool] = lambda path: False

    def check(self, *paths: Path) -> None:
        """Raise an InputError unless all of the paths may be written."""
        for path in paths:
            if path.exists() and not path.is_file():
                what = "a folder" if path.is_dir() else "not a plain file"
                raise InputError(f"{path} is {what}; give another name.")
            if file := next((parent for parent in path.parents if parent.is_file()), None):
                raise InputError(f"{file} is a file, where a folder is needed; give another name.")
            if not self.force and (cause := self._objection(path)):
                raise InputError(f"{path} {cause}. Give another name, or --force to replace it.")

    @contextlib.contextmanager
    def draft(self, path: Path) -> Iterator[Path]:
        """A file to write to, which takes the place of `path` once it is complete."""
        self.check(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path.resolve() if path.is_symlink() else path) as draft:
            yield draft
            self.check(path)  # the writing may have taken long
            with contextlib.suppress(OSError):  # with no cache, a repeat needs --force
                for mark in (_place_mark(path), _content_mark(path, draft)):
                    mark.parent.mkdir(parents=True, exist_ok=True)
                    mark.touch()

    def write(self, path: Path, content: str | bytes) -> None:
        with self.draft(path) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)

    def remove(self, path: Path) -> None:
        """Delete an outdated output. Any other file stays, even under --force."""
        if path.is_file() and _place_mark(path).exists() and _content_mark(path, path).exists():
            path.unlink()

    def prune(self, folder: Path, keep: Iterable[Path]) -> None:
        """Clear a command's own folder of its other outputs, and of killed commands' drafts."""
        if folder.is_dir():
            clear_drafts(folder)
            for path in set(folder.iterdir()).difference(keep):
                self.remove(path)

    def _objection(self, path: Path) -> str | None:
        if not path.exists() or not path.stat().st_size or _content_mark(path, path).exists():
            return None
        if _place_mark(path).exists():
            return "has changed since pcc wrote it"
        return None if self.is_ours(path) else "exists, and pcc did not write it"


def refuse_input(out: Path, *inputs: Path) -> None:
    """Not even --force lets a command write over what it reads."""
    if out.exists() and any(each.exists() and out.samefile(each) for each in inputs):
        raise InputError(f"--out {out} would overwrite the input; give another name.")


def _place_mark(path: Path) -> Path:
    return _mark(os.fsencode(path.resolve()))


def _content_mark(path: Path, content: Path) -> Path:
    with content.open("rb") as file:
        return _mark(os.fsencode(path.name) + hashlib.file_digest(file, "sha256").digest())


def _mark(key: bytes) -> Path:
    return cache_dir() / "written" / hashlib.sha256(key).hexdigest()[:32]
