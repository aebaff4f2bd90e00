"""What the page offers to run: each job's methods, and the fields of their forms."""

from typing import Any

from grisea.api.choice import MODEL
from grisea.api.method import OPTIONS
from grisea.report.style import TITLES as SEQUENCES

MASKS = {"mask": "Mask", "exclude": "Exclude"}
ENHANCEMENTS = {"stretch": "Stretch", "equalize": "Equalise", "clahe": "CLAHE"}


def _choice(title: str, choices: dict[str, str]) -> dict[str, Any]:
    return {"title": title, "kind": "choice", "choices": choices}


def _number(title: str, default: str = "auto", whole: bool = False) -> dict[str, Any]:
    return {"title": title, "kind": "whole" if whole else "number", "default": default}


def _switch(title: str) -> dict[str, Any]:
    return {"title": title, "kind": "switch"}


def _learned(title: str, default: str, command: str) -> dict[str, Any]:
    hint = f"To use your own, open the folder that grisea {command} learn wrote."
    return {"title": title, "kind": "learned", "default": default, "hint": hint}


_PER_SLICE = _switch("Each slice on its own")
_DICOM_SEG = _switch("Also as DICOM SEG")
_ATLAS_FIELDS = {
    "atlas": _learned("Atlas", "Bundled", "atlas"),
    "mni": _switch("Also in MNI space"),
}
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


def _tissue_method(name: str, title: str) -> dict[str, Any]:
    own = {key: field for key, field in _TISSUE_FIELDS.items() if key in OPTIONS[name]}
    return _method(title, **own, **(_ATLAS_FIELDS if name == MODEL else {}), dicom_seg=_DICOM_SEG)


# A job without `roles` takes the scan that is shown. A field of the kind "point" is clicked.
JOBS: dict[str, dict[str, Any]] = {
    "tissue": {
        "title": "Tissue",
        "roles": [*SEQUENCES, *MASKS],
        "methods": {name: _tissue_method(name, title) for name, title in _TISSUE_METHODS.items()},
    },
    "tumor": {
        "title": "Tumour",
        "roles": [*SEQUENCES, "mask"],
        "methods": {
            "model": _method("Atlas model (default)", dicom_seg=_DICOM_SEG),
            "fcm-rules": _method(
                "Fuzzy c-means, rules", per_slice=_PER_SLICE, dicom_seg=_DICOM_SEG
            ),
            "kmeans": _method(
                "K-means",
                enhance=_choice("Enhance", ENHANCEMENTS),
                clusters=_number("Clusters", "3", whole=True),
                cluster=_number("Tumour cluster", whole=True),
                seed={"title": "Click the tumour", "kind": "point"},
                dicom_seg=_DICOM_SEG,
            ),
        },
    },
    "cord": {
        "title": "Cord",
        "methods": {
            "model": _method(
                "Learned template",
                template=_learned("Template", "From the scan", "cord"),
                center={"title": "Click the cord's centre", "kind": "point"},
            )
        },
    },
    "strip": {
        "title": "Mask",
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
