"""One table and one report for a whole cohort."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from grisea.api.results import Content, Result, publish
from grisea.api.run import running
from grisea.cohort.changes import outdated
from grisea.cohort.corrections import UNUSABLE
from grisea.cohort.jobs import job_named
from grisea.cohort.layout import GROUP, Place, job_of
from grisea.cohort.people import facts_of
from grisea.cohort.review import scan_at, scan_names
from grisea.cohort.rows import column, group_rows, report_link
from grisea.cohort.scans import Labels, find_tasks, passed_over
from grisea.cohort.task import Task
from grisea.cohort.trends import (
    CONTRAST,
    ISO_DATE,
    Entry,
    add_changes,
    age_line,
    flag_outliers,
    flag_unlike,
)
from grisea.errors import InputError, Notice
from grisea.io.sources import existing
from grisea.io.table import Row
from grisea.parallel import each
from grisea.report.group import Line, Measure, group_report


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupResult(Result):
    rows: list[dict[str, Any]] = field(repr=False)  # one for each scan
    _lines: list[Line] = field(repr=False)
    _measures: list[Measure] = field(repr=False)

    def report(self) -> str:
        """One HTML page, whose links to the scans' reports work from the cohort's folder."""
        return group_report(self._lines, self._measures, self.provenance)

    def files(self) -> dict[str, Content]:
        return {f"{GROUP}volumes.tsv": self.rows, f"{GROUP}report.html": self.report()}


def run_group(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    job: str | None = None,
    participants: Labels = None,
    sessions: Labels = None,
    bids_filter_file: str | PathLike[str] | None = None,
) -> GroupResult:
    """Write the table and report of the scans that `run_participants` has put in `output`.

    Every scan of `source` gets a row, also one that failed or has not been run.
    """
    root, source = Path(output).expanduser().absolute(), existing(source).absolute()
    chosen = job_named(job_of(root))
    if job not in (None, chosen.name):
        raise InputError(f"{root} holds {chosen.name} results, not {job}. Leave out --job.")
    with running("group", None, None) as run:
        tasks = find_tasks(source, chosen, participants, sessions, bids_filter_file)
        described = zip(tasks, facts_of(source, tasks), strict=True)
        entries = [_entry(root, task, facts) for task, facts in described]
        run.step("Summing up")
        each(_correct, filter(_has_correction, entries))
        add_changes(entries)
        flag_outliers(entries, chosen.typical)
        flag_unlike(entries)
        everyone = not (participants or sessions)
        strays = set(scan_names(root) if everyone else ()) - {task.name for task in tasks}
        lines = [_line(entry, root) for entry in entries]
        warnings = [*passed_over(source, tasks, everyone), *_warnings(lines, strays, source)]
        run.sources.append(source)
        result = GroupResult(
            rows=group_rows(entries, root),
            _lines=lines,
            _measures=list(_measures(entries, (*chosen.charted, CONTRAST))),
            **run.record({"job": chosen.name}, [*warnings, *_ageless(entries), *_undated(entries)]),
        )
        publish(result.files(), root, result.provenance, result.sources, GROUP)
    return result


def _entry(root: Path, task: Task, facts: Row) -> Entry:
    scan = scan_at(Place(root, task.entities))
    warnings = list(scan.warnings)
    if scan.status == "ok" and outdated(task.files, scan.provenance["cohort"]["inputs"]):
        warnings.append(Notice("old-result", "Its files have changed since it was segmented."))
    return Entry(scan, task.person, task.session, facts, dict(scan.volumes), warnings)


def _has_correction(entry: Entry) -> bool:
    usable = all(warning.name != UNUSABLE for warning in entry.warnings)
    return usable and entry.scan.status == "ok" and entry.scan.correction.exists()


def _correct(entry: Entry) -> None:
    from grisea.api.correcting import Correction
    from grisea.api.saved import open_result

    try:
        correction = Correction(open_result(entry.scan))
        entry.volumes |= correction.sizes(correction.read())
        entry.corrected = True
    except InputError as error:
        message = f"The volumes are the automatic ones. {error}"
        entry.warnings.append(Notice(UNUSABLE, message))


def _warnings(lines: list[Line], strays: set[str], source: Path) -> Iterator[Notice]:
    statuses = Counter(line.status for line in lines)
    warned = Counter(warning.name for line in lines for warning in line.warnings)
    looks = sum(line.needs_look for line in lines)
    for name, count, what in [
        ("failed", statuses["failed"], "failed, and have no volumes"),
        ("missing", statuses["missing"], "have not been run"),
        ("old-result", warned["old-result"], "have changed. Run the participant level again"),
        ("need-a-look", looks, "have warnings or outlying values, and no mark"),
        ("other-sequences", warned["other-sequences"], "have other sequences than most"),
        ("other-settings", warned["other-settings"], "have other settings or another version"),
        (UNUSABLE, warned[UNUSABLE], "have an unusable correction"),
    ]:
        if count:
            yield Notice(name, f"{count} of {len(lines)} scans {what}.")
    if strays:
        message = f"{source.name} no longer lists {len(strays)} of the results, such as"
        yield Notice("left-out", f"{message} {min(strays)}. They have no row.")


def _ageless(entries: list[Entry]) -> Iterator[Notice]:
    """Also catches an ID that the table of participants spells in another way."""
    ageless = [entry for entry in entries if entry.age is None and entry.counts]
    if ageless and any(entry.facts.get("age") for entry in entries):
        message = f"{len(ageless)} of {len(entries)} scans have no age that is a number, such as"
        yield Notice("no-age", f"{message} {ageless[0].scan.name}. They are not drawn against age.")


def _undated(entries: list[Entry]) -> Iterator[Notice]:
    followed = {entry.person for entry in entries if entry.baseline}
    dates = (entry.date for entry in entries if entry.person in followed and entry.date)
    if unread := next((date for date in dates if not ISO_DATE.match(date)), None):
        message = f"Dates such as {unread} were not used to find a person's first session."
        yield Notice("unread-date", f"{message} Write them as in 2024-01-31.")


def _line(entry: Entry, root: Path) -> Line:
    scan = entry.scan
    state = scan.name, report_link(entry, root), scan.status, scan.cause, scan.mark, entry.corrected
    return Line(*state, entry.warnings, entry.oddness)


def _measures(entries: list[Entry], names: tuple[str, ...]) -> Iterator[Measure]:
    ages = np.array([entry.age for entry in entries], float)
    units = Counter(entry.scan.unit for entry in entries if entry.counts)
    unit = max(units, key=units.__getitem__, default=None)
    for name in names:
        shown = [e.value(name) if e.counts and e.scan.unit == unit else None for e in entries]
        if not np.isnan(values := np.array(shown, float)).all():
            own_unit = unit if column(name, unit).endswith(f"_{unit}") else None
            yield Measure(name, own_unit, values, ages, age_line(ages, values))
