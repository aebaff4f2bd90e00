"""The frame that every report shares. Whatever is put in it stays text."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("grisea.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **content: Any) -> str:
    page = _templates().get_template(template)
    context = page.new_context(content)
    try:
        return "".join(page.root_render_func(context))
    finally:
        # Macros tie the context into a cycle, which would keep a whole result in memory.
        context.parent = {}
        context.vars.clear()
