"""The bookkeeping of one call: its inputs, steps, warnings and provenance."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from grisea import __version__
from grisea.errors import InputError, Notice
from grisea.io.scan import Scan, Source
from grisea.parallel import using_threads

Progress = Callable[[str], None]


@dataclass
class Run:
    command: str
    progress: Progress | None
    scans: dict[str, Scan] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    marks: list[tuple[str, float]] = field(default_factory=list)

    @property
    def inputs(self) -> dict[str, dict[str, str]]:
        return {key: {"name": s.name, "sha256": s.sha256} for key, s in self.scans.items()}

    def step(self, name: str) -> None:
        self.marks.append((name, time.perf_counter()))
        if self.progress:
            self.progress(name)

    @contextmanager
    def naming_inputs(self) -> Iterator[None]:
        """The layers that know no files refuse without a name; this adds it."""
        names = ", ".join(scan.name for scan in self.scans.values())
        try:
            yield
        except InputError as error:
            raise InputError(f"{names}: {error}") from error
        except MemoryError as error:
            remedy = "Allow more memory, or downsample the scan."
            raise InputError(f"{names}: The work does not fit in memory. {remedy}") from error

    def record(
        self, settings: dict[str, Any], warnings: Iterable[Notice] = (), **details: Any
    ) -> dict[str, Any]:
        """The fields of `Result`."""
        scans = self.scans.values()
        every = tuple(dict.fromkeys([*(w for scan in scans for w in scan.warnings), *warnings]))
        ends = [start for _, start in self.marks[1:]] + [time.perf_counter()]
        steps = zip(self.marks, ends, strict=True)
        provenance = {
            "version": __version__,
            "command": self.command,
            "inputs": self.inputs,
            "settings": settings,
            **details,
            "warnings": [asdict(warning) for warning in every],
            "timings": {name: round(end - start, 3) for (name, start), end in steps},
        }
        return {
            "warnings": every,
            "provenance": provenance,
            "sources": tuple(self.sources),
            "suffix": ".png" if any(scan.is_picture for scan in scans) else ".nii.gz",
        }


@contextmanager
def running(command: str, threads: int | None, progress: Progress | None) -> Iterator[Run]:
    if threads is not None and threads < 1:
        raise InputError(f"The number of threads must be at least 1, not {threads}.")
    with using_threads(threads):
        run = Run(command, progress)
        run.step("Reading")
        yield run
