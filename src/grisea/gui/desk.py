"""All that one running page holds, and what it can be asked to do."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import grisea
from grisea.errors import InputError
from grisea.gui import folders
from grisea.gui.calls import call_for
from grisea.gui.jobs import JOBS, MASKS, SEQUENCES
from grisea.gui.reach import Reach
from grisea.gui.shelf import Entry
from grisea.gui.uploads import Uploads
from grisea.gui.worker import Worker

if TYPE_CHECKING:
    from grisea.gui.sheets import Sheet

OPEN_SHEETS = 3  # two side by side, and the one before


class Desk:
    """`workspace` is deleted on exit. Results that are kept go under `output`."""

    def __init__(self, roots: tuple[Path, ...], workspace: Path, output: Path, threads: int | None):
        self.workspace, self.output = workspace, output
        self.uploads = Uploads(workspace / "uploads")
        self.reach = Reach(roots, self.uploads.folder)
        self.worker = Worker(workspace, threads)
        self.entries: dict[int, Entry] = {}
        self.sheet = lru_cache(OPEN_SHEETS)(self._sheet)
        self._numbers, self._writing = count(1), Lock()

    def state(self) -> dict[str, Any]:
        results = []
        for number, entry in list(self.entries.items()):
            with suppress(InputError):  # it has been moved or deleted since
                results += [] if entry.scan else [{"id": number, **entry.summary()}]
        roots = [folders.root_row(root) for root in self.reach.roots]
        about = {"jobs": JOBS, "roles": SEQUENCES | MASKS, "output": str(self.output)}
        return {**about, "roots": roots, "results": results}

    def open(self, path: Path) -> dict[str, Any]:
        """Results, a cohort's list, or scans and templates."""
        dropped = path.is_relative_to(self.uploads.folder)
        if dropped and len(inner := list(path.glob("[!.]*"))) == 1:
            path = inner[0]
        if results := folders.results_in(self.reach.inside(path)):
            entries = [Entry(self.reach.inside(one), kept=not dropped) for one in results]
            return {"results": [self._add(entry) for entry in entries]}
        match folders.kind_of(path):
            case "cohort" if dropped:
                raise InputError(
                    "Marks on a dropped copy of a cohort would be lost. "
                    f"Open it where it lies: grisea gui {path.name}"
                )
            case "template":
                return {
                    "scans": [],
                    "problems": [],
                    "templates": folders.templates([path], self.reach),
                }
            case "cohort":
                scans = [folders.cohort_row(scan) for scan in grisea.list_scans(path)]
                return {"cohort": {"path": str(path), "name": path.name, "scans": scans}}
        return folders.scans_in(path, self.reach)

    def entry(self, number: int) -> Entry:
        if number not in self.entries:
            raise InputError("This result has been closed. Reload the page.")
        return self.entries[number]

    def describe(self, number: int) -> dict[str, Any]:
        """A result from elsewhere is read anew: it may have been run again, or its scan dropped."""
        if self.sheet(number).entry.run is None:
            self.sheet.cache_clear()
        return self.sheet(number).describe()

    def open_cohort_scan(self, folder: str, name: str) -> dict[str, Any]:
        return self._add(Entry(self.reach.inside(folder), name))

    def mark(self, folder: str, name: str, mark: str | None, note: str) -> dict[str, Any]:
        root = self.reach.inside(folder)
        self.reach.inside(grisea.correction_path(root, name).parent)
        grisea.mark_scan(root, name, mark, note)
        return folders.cohort_row(grisea.read_cohort_scan(root, name))

    def run(self, form: dict[str, Any]) -> Iterator[dict[str, Any]]:
        call, folder = call_for(form, self.reach), self.workspace / f"run-{next(self._numbers)}"
        for step in self.worker.run(call, folder):
            yield {"step": step}
        entry = Entry(folder / "result", run=folder, paths=call.paths, kept=False)
        yield {"result": self._add(entry)}

    def correct(self, number: int, voxels: Any, labels: Any) -> dict[str, Any]:
        """Give these voxels these labels. A result that is worth correcting is worth keeping."""
        with self._writing:
            sheet = self.sheet(number)
            whole = sheet.correction.read().copy()
            whole.ravel()[voxels] = labels
            sheet.correction.save(whole)
            return self._keep(number).measures(whole)

    def keep(self, number: int) -> dict[str, Any]:
        with self._writing:
            return {"folder": str(self._keep(number).entry.folder)}

    def close(self, number: int) -> None:
        with self._writing:
            entry = self.entries.pop(number, None)  # another tab may have closed it
            self.sheet.cache_clear()
            if entry and entry.run:
                shutil.rmtree(entry.run, ignore_errors=True)

    def _keep(self, number: int) -> "Sheet":
        if not (entry := self.entry(number)).kept:
            entry.keep(self.output)
            self.sheet.cache_clear()
        return self.sheet(number)

    def _add(self, entry: Entry) -> dict[str, Any]:
        entry.check(self.reach)
        summary, place = entry.summary(), (entry.folder, entry.scan)
        known = (
            n for n, other in list(self.entries.items()) if (other.folder, other.scan) == place
        )
        number = next(known, None) or next(self._numbers)
        self.entries.setdefault(number, entry)
        return {"id": number, **summary}

    def _sheet(self, number: int) -> "Sheet":
        from grisea.gui.sheets import Sheet

        return Sheet(self.entry(number), self.reach)
