"""One text file per prompt. A variable that is not given is an error."""

import functools
from pathlib import Path
from string import Template


def prompt(name: str, **values: object) -> str:
    return _template(name).substitute(values).strip()


@functools.cache
def _template(name: str) -> Template:
    return Template(Path(__file__).with_name(f"{name}.txt").read_text("utf-8"))
