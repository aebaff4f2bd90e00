"""The library call that a filled-in form stands for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grisea
from grisea.api.choice import check_choice, check_options, given
from grisea.api.method import OPTIONS
from grisea.errors import InputError
from grisea.gui.jobs import JOBS, MASKS
from grisea.gui.reach import Reach


@dataclass(frozen=True)
class Call:
    function: str  # of the library
    arguments: dict[str, Any]
    paths: dict[str, Path]  # of the inputs, by their keys in the provenance


def call_for(form: dict[str, Any], reach: Reach) -> Call:
    """`form` has the `job`, its `method` and `options`, and `scans`: role, path and series."""
    job, method, options = form["job"], form.get("method", "model"), given(form.get("options", {}))
    if job == "demo":
        return Call("demo", {}, {})
    check_choice("job", job, JOBS)
    check_choice("method", method, JOBS[job]["methods"])
    fields, scans = JOBS[job]["methods"][method]["fields"], form["scans"]
    check_options(method, options, [*fields, "pixel_mm"])
    learned = [name for name in fields if name in options and fields[name]["kind"] == "learned"]
    folders = {name: reach.readable(options[name]) for name in learned}
    arguments: dict[str, Any] = options | folders
    if job == "tissue":
        own = {name: arguments.pop(name) for name in OPTIONS[method] if name in arguments}
        arguments["method"] = grisea.Method(method, **own)
    elif job != "cord":
        arguments["method"] = method
    if "roles" in JOBS[job]:
        for scan in scans:
            check_choice("role", scan["role"], JOBS[job]["roles"])
        paths = {scan["role"]: reach.readable(scan["path"]) for scan in scans}
        arguments |= _sequences(paths, {s["role"]: s["series"] for s in scans if s.get("series")})
    else:
        (scan,) = scans
        paths = {"scan": reach.readable(scan["path"])}
        arguments |= {"scan" if job == "cord" else "source": paths["scan"]}
        arguments |= {"series": scan.get("series")}
    return Call("strip" if job == "strip" else f"segment_{job}", arguments, paths | folders)


def _sequences(paths: dict[str, Path], series: dict[str, str]) -> dict[str, Any]:
    """`series` has those that must be picked from among others."""
    masks = {role: path for role, path in paths.items() if role in MASKS}
    sources = {path for role, path in paths.items() if role not in MASKS}
    if series.keys() == paths.keys() - masks.keys() and len(sources) == 1:
        picked = ",".join(f"{role}={number}" for role, number in series.items())
        return {"study": sources.pop(), "series": picked, **masks}
    if len(set(series.values())) > 1:
        raise InputError("These series come from different places. Open the folder that has all.")
    return {**paths, "series": next(iter(series.values()), None)}
