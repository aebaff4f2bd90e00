"""`grisea fast` and `grisea bet`."""

import sys
from contextlib import redirect_stderr
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import grisea
from grisea.cli.app import app
from grisea.cli.console import warn
from grisea.cli.options import Threads
from grisea.errors import InputError

# FSL's other flags, and why each is not taken.
REFUSED = {
    "fast": {
        "-I --iter -W --init -O --fixed": "the model has its own schedule",
        "-l --lowpass": "the bias field's smoothness follows the scan",
        "-f --fHard -H --Hyper -R --mixel": "the model has no such smoothness setting",
        "-a -A -P --Prior": "the model always uses its own atlas, and places it itself",
        "-s --manualseg": "the classes start from the atlas",
    },
    "bet": {
        "-o -s -e -A -A2": "only the brain and its mask are written",
        "-c -r": "the atlas finds the head",
        "-t": "the brain is not thresholded",
        "-S -B": "the eyes, the neck and the bias are always dealt with",
        "-Z": "a thin slab needs no padding",
        "-F": "only one volume is taken",
        "-d": "there are no intermediate images",
    },
}

Verbose = Annotated[bool, typer.Option("-v", "--verbose", help="Show the settings.")]


class Refusing(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for flag in (word.partition("=")[0] for word in args):
            for flags, reason in REFUSED[str(self.name)].items():
                if flag in flags.split():
                    raise InputError(f"{self.name} cannot honour {flag}: {reason}. Leave it out.")
        return super().parse_args(ctx, args)


@app.command(cls=Refusing)
def fast(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="A head's channels.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--out", help="The base name. Default: the last image's.")
    ] = None,
    image_type: Annotated[int, typer.Option("-t", "--type", help="1: T1. 2: T2. 3: PD.")] = 1,
    classes: Annotated[int, typer.Option("-n", "--class", help="Always 3.")] = 3,
    channels: Annotated[int, typer.Option("-S", "--channels", help="How many images.")] = 1,
    segments: Annotated[bool, typer.Option("-g", "--segments", help="Write _seg_N.")] = False,
    probabilities: Annotated[bool, typer.Option("-p", help="Write _prob_N.")] = False,
    bias: Annotated[bool, typer.Option("-b", help="Write _bias.")] = False,
    restored: Annotated[bool, typer.Option("-B", help="Write _restore.")] = False,
    no_bias: Annotated[bool, typer.Option("-N", "--nobias", help="Fit no bias field.")] = False,
    no_pve: Annotated[
        bool, typer.Option("--nopve", help="Write no _pve_N, _pveseg or _mixeltype.")
    ] = False,
    verbose: Verbose = False,
    threads: Threads = None,
) -> None:
    """Segment tissue, with the flags and file names of FSL's FAST."""
    if classes != 3:
        raise InputError(
            f"fast cannot honour -n {classes}: the classes are CSF, GM and WM. "
            f"For unnamed ones, use `grisea cluster -k {classes}`."
        )
    if channels != len(images):
        raise InputError(f"-S is {channels}, and there are {len(images)} images. Make them agree.")
    options = {"output": output, "image_type": image_type, "threads": threads}
    maps = {"segments": segments, "probabilities": probabilities, "pve": not no_pve}
    maps |= {"bias": bias, "restored": restored, "remove_bias": not no_bias}
    _quietly("fast", images, verbose, **options, **maps)


@app.command(cls=Refusing)
def bet(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A head.")],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The brain's file.")],
    fraction: Annotated[float, typer.Option("-f", help="Smaller gives a larger brain.")] = 0.5,
    gradient: Annotated[
        float, typer.Option("-g", help="Positive gives a larger brain at the bottom.")
    ] = 0,
    mask: Annotated[bool, typer.Option("-m", help="Write OUT_mask.")] = False,
    no_brain: Annotated[bool, typer.Option("-n", help="Do not write OUT.")] = False,
    robust: Annotated[
        bool, typer.Option("-R", help="Accepted: the search is always robust.")
    ] = False,
    verbose: Verbose = False,
    threads: Threads = None,
) -> None:
    """Extract the brain, with the flags and file names of FSL's BET."""
    options = {"fraction": fraction, "gradient": gradient, "threads": threads}
    _quietly("bet", [source, output], verbose, mask=mask, brain=not no_brain, **options)


def _quietly(name: str, paths: list[Path], verbose: bool, **options: Any) -> None:
    """Pipelines take anything on BET's standard error for a failure, so only errors go there."""
    if verbose:
        typer.echo(f"grisea {grisea.__version__}, {name}: {options}")
    with redirect_stderr(sys.stdout):
        warn(getattr(import_module(f"grisea.api.{name}"), name)(*paths, **options))
