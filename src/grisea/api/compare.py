"""Methods against each other, over subjects."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np

from grisea.api.choice import MODEL, check_choice
from grisea.api.classical import preparation
from grisea.api.labels import Codes
from grisea.api.method import Method
from grisea.api.results import Content, Result
from grisea.api.run import Progress, running
from grisea.api.steps import step
from grisea.api.subjects import read_subjects
from grisea.api.tissue import CLASSES
from grisea.api.trials import Trials
from grisea.api.tumor_method import OPTIONS as TUMOR_METHODS
from grisea.api.tumor_method import RULES, TumorMethod
from grisea.api.tumor_trials import TumorTrials
from grisea.errors import InputError
from grisea.io.table import Rows
from grisea.measure import t_interval
from grisea.report.comparison import comparison_report
from grisea.report.tumor_comparison import tumor_comparison_report

_PUBLISHED = [Method(name, as_published=True) for name in ("kmeans", "gmm", "mvq", "meanshift")]
_STRIPPING = Method("kmeans", denoise="both", restarts=10)
STUDIES = {
    "methods": {name: Method(name) for name in (MODEL, "kmeans", "gmm", "mvq", "meanshift", "fcm")},
    "multispectral": {
        **{method.name: method for method in _PUBLISHED},
        **{f"{method.name}+per-slice": replace(method, per_slice=True) for method in _PUBLISHED},
    },
    "stripping": {f"kmeans+{s}": replace(_STRIPPING, strip=s) for s in ("morphology", "bet")},
}
TUMOR = "tumor"  # the study that compares tumour methods
SCORES = ("dice", "tpf", "ppv", "volume_error_percent", "hausdorff95_mm")


@dataclass(frozen=True, eq=False, kw_only=True)
class CompareResult(Result):
    """Tables, as lists of rows."""

    ranking: Rows  # by method, best first; without references, in the order given
    scores: Rows = field(repr=False)  # by subject, method and class
    runs: Rows = field(repr=False)  # by subject and method: sizes, MSE, PSNR and times
    summary: Rows = field(repr=False)  # by method, class and measure: mean, half_width and count
    report: str = field(repr=False)

    def files(self) -> dict[str, Content]:
        tables = {name: getattr(self, name) for name in ("ranking", "scores", "runs", "summary")}
        files = {f"{name}.tsv": rows for name, rows in tables.items() if rows}
        return files | {"report.html": self.report}


def compare(
    subjects: str | PathLike[str],
    *,
    study: str | None = None,
    methods: Iterable[str] | Mapping[str, Method] | None = None,
    references: str | PathLike[str] | None = None,
    reference_codes: Codes | None = None,
    confidence: float = 0.99,
    pixel_mm: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> CompareResult:
    """Run methods on the subjects of a table or BIDS folder, and score them where possible.

    `study` is "multispectral" or "stripping". Or give `methods`, as `Method`s by label or as
    text such as "kmeans+per-slice+strip=bet". `references` is a BIDS folder of label maps.
    The study "tumor" compares the tumour methods: all three, or those in `methods`.
    """
    methods = methods.split(",") if isinstance(methods, str) else methods
    tumor = study == TUMOR
    chosen: Mapping[str, Any] = _tumor_methods(methods) if tumor else _chosen(study, methods)
    t_interval([], confidence)  # refuses a bad one before the work
    with running("compare", threads, progress) as run:
        trials = TumorTrials() if tumor else Trials()
        _warm_up({"kmeans", "fcm"} if tumor else {method.name for method in chosen.values()})
        for subject in read_subjects(subjects, references):
            run.sources += subject.files.values()
            try:
                trials.add(subject, chosen, reference_codes, pixel_mm, run.step)
            except Exception as error:  # whatever it is, it must not cost the other subjects
                cause = error if isinstance(error, InputError) else repr(error)
                trials.warn(subject.name, "subject-failed", cause)
        if not trials.runs:
            raise InputError(f"{subjects}: no subject could be used. {trials.warnings[0].message}")
        run.sources.append(subjects)
        summary = _summary(trials, confidence)
        ranking = _ranking(trials, chosen)
        settings = {"study": study, "confidence": confidence, "reference_codes": reference_codes}
        described = {label: {"name": m.name, **m.options} for label, m in chosen.items()}
        record = run.record(settings, trials.warnings, inputs=trials.inputs, methods=described)
        tables: dict[str, Any] = {"ranking": ranking, "scores": trials.scores, "runs": trials.runs}
        tables["summary"] = summary
        if isinstance(trials, TumorTrials):
            report = tumor_comparison_report(tables, trials.stages, record["provenance"])
        else:
            legend = {short: color for short, (*_, color) in CLASSES.items()}
            report = comparison_report(tables, trials.figures, legend, record["provenance"])
        return CompareResult(report=report, **(record | tables))


def _chosen(
    study: str | None, methods: Iterable[str] | Mapping[str, Method] | None
) -> Mapping[str, Method]:
    if methods is None:
        check_choice("study", study or "methods", [*STUDIES, TUMOR])
        methods = STUDIES[study or "methods"]
    elif study is not None:
        raise InputError("Give either --study or --methods, not both.")
    if not isinstance(methods, Mapping):
        texts = [text.strip() for text in methods]
        if any(text.startswith(RULES) for text in texts):
            raise InputError(f"{RULES} finds tumours. Add --study {TUMOR}.")
        methods = {text: Method.parse(text) for text in texts}
    if not methods:
        raise InputError("Give at least one method to compare.")
    for method in methods.values():
        preparation(method)
    return methods


def _tumor_methods(texts: Iterable[str] | None) -> dict[str, TumorMethod]:
    return {text.strip(): TumorMethod.parse(text) for text in texts or TUMOR_METHODS}


def _warm_up(names: set[str]) -> None:
    """So that no method's time includes loading its kernels."""
    for name in names - {MODEL}:
        step("cluster", name, k=None if name == "meanshift" else 2)(np.arange(8.0))


def _groups(rows: Rows, *keys: str) -> dict[tuple[str, ...], Rows]:
    groups: dict[tuple[str, ...], Rows] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def _summary(trials: Trials, confidence: float) -> Rows:
    def line(method: str, tissue: str | None, measure: str, values: list[Any]) -> dict[str, Any]:
        keys = {"method": method, "class": tissue, "measure": measure}
        return keys | asdict(t_interval(values, confidence))

    lines = [
        line(method, tissue, measure, [row[measure] for row in rows])
        for (method, tissue), rows in _groups(trials.scores, "method", "class").items()
        for measure in SCORES
    ]
    for (method, unit), rows in _groups(trials.runs, "method", "unit").items():
        for column in [key for key in rows[0] if key not in ("subject", "method", "unit")]:
            sized = column in (*CLASSES, TUMOR)
            tissue, measure = (column, f"size_{unit}") if sized else ("", column)
            lines.append(line(method, tissue or None, measure, [row[column] for row in rows]))
    return [each for each in lines if each["count"]]


def _ranking(trials: Trials, methods: Iterable[str]) -> Rows:
    """By the mean Dice over the subjects that every method could segment.

    A tumour's parts do not count, since not every method divides it.
    """
    counted = [row for row in trials.scores if row["class"] not in ("core", "enhancing")]
    runs, scores = _groups(trials.runs, "method"), _groups(counted, "method")
    shared = set.intersection(*({row["subject"] for row in rows} for rows in runs.values()))
    rows: Rows = []
    for method in [method for method in methods if (method,) in runs]:
        dice = [row["dice"] for row in scores.get((method,), ()) if row["subject"] in shared]
        rows.append(
            {
                "method": method,
                "mean_dice": float(np.mean(dice)) if dice else None,
                "subjects": len(runs[method,]),
                "median_seconds": float(np.median([row["seconds"] for row in runs[method,]])),
            }
        )
    rows.sort(key=lambda row: -(row["mean_dice"] or 0))
    return [
        {"rank": None if row["mean_dice"] is None else rank, **row}
        for rank, row in enumerate(rows, 1)
    ]
