"""What the page offers to run, and the library call that a filled-in form stands for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grisea
from grisea.api.choice import check_choice, check_options, given
from grisea.api.method import OPTIONS
from grisea.errors import InputError
from grisea.gui.reach import Reach

ROLES = {
    **{"t1": "T1", "t1c": "T1c", "t2": "T2", "t2star": "T2*", "pd": "PD"},
    **{"flair": "FLAIR", "mask": "Mask"},
}
ENHANCEMENTS = {"stretch": "Stretch", "equalize": "Equalise", "clahe": "CLAHE"}


def _choice(title: str, choices: dict[str, str]) -> dict[str, Any]:
    return {"title": title, "kind": "choice", "choices": choices}


def _number(title: str, default: str = "auto", whole: bool = False) -> dict[str, Any]:
    return {"title": title, "kind": "whole" if whole else "number", "default": default}


def _switch(title: str) -> dict[str, Any]:
    return {"title": title, "kind": "switch"}


_PER_SLICE = _switch("Each slice on its own")
_TISSUE_FIELDS = {
    "denoise": _choice(
        "Denoise",
        {"": "None", "model": "Non-local means", "wavelet": "Wavelet", "gaussian": "Gaussian"}
        | {"both": "Wavelet, Gaussian"},
    ),
    "enhance": _choice("Enhance", {"": "None", "window": "Window", **ENHANCEMENTS}),
    "strip": _choice(
        "Strip", {"": "Atlas", "morphology": "Morphology", "bet": "BET", "grow": "Region growing"}
    ),
    "restarts": _number("Random starts", "none", whole=True),
    "bandwidth": _number("Bandwidth"),
    "fuzziness": _number("Fuzziness", "2"),
    "per_slice": _PER_SLICE,
    "bias_correct": _switch("Correct the bias first"),
    "as_published": _switch("As published"),
}
_TISSUE_METHODS = {
    **{"model": "Atlas model (default)", "kmeans": "K-means", "gmm": "Gaussian mixture"},
    **{"mvq": "Minimum variance", "meanshift": "Mean shift", "fcm": "Fuzzy c-means"},
}


def _method(title: str, **fields: dict[str, Any]) -> dict[str, Any]:
    return {"title": title, "fields": fields}


# A job with `one_scan` takes the scan that is shown. A field of the kind "point" is clicked.
JOBS: dict[str, dict[str, Any]] = {
    "tissue": {
        "title": "Tissue",
        "methods": {
            name: _method(title, **{k: v for k, v in _TISSUE_FIELDS.items() if k in OPTIONS[name]})
            for name, title in _TISSUE_METHODS.items()
        },
    },
    "tumor": {
        "title": "Tumour",
        "methods": {
            "model": _method("Atlas model (default)"),
            "fcm-rules": _method("Fuzzy c-means, rules", per_slice=_PER_SLICE),
            "kmeans": _method(
                "K-means",
                enhance=_choice("Enhance", ENHANCEMENTS),
                clusters=_number("Clusters", "3", whole=True),
                cluster=_number("Tumour cluster", whole=True),
                seed={"title": "Click the tumour", "kind": "point"},
            ),
        },
    },
    "cord": {
        "title": "Cord",
        "one_scan": True,
        "methods": {
            "model": _method(
                "Learned template", center={"title": "Click the cord's centre", "kind": "point"}
            )
        },
    },
    "strip": {
        "title": "Mask",
        "one_scan": True,
        "methods": {
            "model": _method("Atlas model (default)"),
            "morphology": _method(
                "Morphology", threshold=_number("Threshold"), radius_mm=_number("Radius, mm")
            ),
            "bet": _method(
                "BET", fraction=_number("Fraction", "0.5"), gradient=_number("Gradient", "0")
            ),
            "grow": _method(
                "Region growing",
                low=_number("Least value"),
                high=_number("Greatest value"),
                seeds={"title": "Click seeds in the brain", "kind": "points"},
            ),
        },
    },
}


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
    check_options(method, options, [*JOBS[job]["methods"][method]["fields"], "pixel_mm"])
    arguments = {"pixel_mm": options.pop("pixel_mm", None)}
    scans = form["scans"]
    if JOBS[job].get("one_scan"):
        (scan,) = scans
        paths = {"scan": reach.readable(scan["path"])}
        arguments |= {"scan" if job == "cord" else "source": paths["scan"]}
        arguments |= {"series": scan.get("series")}
    else:
        for scan in scans:
            check_choice("role", scan["role"], ROLES)
        paths = {scan["role"]: reach.readable(scan["path"]) for scan in scans}
        arguments |= _sequences(paths, {s["role"]: s["series"] for s in scans if s.get("series")})
    if job == "tissue":
        arguments["method"] = grisea.Method(method, **options)
    else:
        arguments |= options | ({} if job == "cord" else {"method": method})
    return Call("strip" if job == "strip" else f"segment_{job}", arguments, paths)


def _sequences(paths: dict[str, Path], series: dict[str, str]) -> dict[str, Any]:
    """`series` has those that must be picked from among others."""
    scans = {role: path for role, path in paths.items() if role != "mask"}
    if series.keys() == scans.keys() and len(set(scans.values())) == 1:
        picked = ",".join(f"{role}={number}" for role, number in series.items())
        return {"study": next(iter(scans.values())), "series": picked, "mask": paths.get("mask")}
    if len(set(series.values())) > 1:
        raise InputError("These series come from different places. Open the folder that has all.")
    return {**paths, "series": next(iter(series.values()), None)}
