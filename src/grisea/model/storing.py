"""The state of learning as plain named arrays, and back."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from grisea.image import Array, Image
from grisea.model.field import SmoothField
from grisea.model.fit import Parameters
from grisea.model.learning import Learning
from grisea.model.mixture import Design, Mixture
from grisea.model.template import Template

MIXTURE, FIELDS = ("means", "covariances", "weights"), ("bias", "warp")


def to_arrays(state: Learning) -> dict[str, Array]:
    designs = {index: asdict(one.mixture.design) for index, one in state.parameters.items()}
    arrays = {
        "maps": state.template.maps.data,
        "anchor": state.anchor,
        "notes": np.array(json.dumps([designs, state.left_out, state.history], default=int)),
    }
    for index, one in state.parameters.items():
        arrays |= {f"{index}-{name}": getattr(one.mixture, name) for name in MIXTURE}
        for name, field in zip(FIELDS, (one.bias, one.warp), strict=True):
            arrays[f"{index}-{name}"] = field.coefficients
            arrays[f"{index}-{name}-frequencies"] = field.frequency_squared
            arrays[f"{index}-{name}-shape"] = np.array([len(basis) for basis in field.bases])
    return arrays


def from_arrays(arrays: Mapping[str, Array], start: Template) -> Learning:
    """`start` is the template that the learning began with."""
    designs, left_out, history = json.loads(arrays["notes"].item())

    def field(key: str) -> SmoothField:
        return SmoothField.of(arrays[key], arrays[f"{key}-shape"], arrays[f"{key}-frequencies"])

    def parameters(index: str) -> Parameters:
        design = Design(**{name: _tuples(value) for name, value in designs[index].items()})
        mixture = Mixture(design, *(arrays[f"{index}-{name}"] for name in MIXTURE))
        return Parameters(mixture, *(field(f"{index}-{name}") for name in FIELDS))

    return Learning(
        replace(start, maps=Image(arrays["maps"], start.maps.affine)),
        arrays["anchor"],
        {int(index): parameters(index) for index in designs},
        {int(index): cause for index, cause in left_out.items()},
        tuple(history),
    )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
