"""The options that all commands share. This module imports little, so that --help is quick."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from bookcrew import __version__
from bookcrew.model.providers import PROVIDERS

N = TypeVar("N", int, float)

CONCURRENCY = 16
UNIT_CHARACTERS = 9_800  # gives the campaign book 26 units, as published
SMALLEST_CONTEXT_WINDOW = 4_096


def number(kind: Callable[[str], N], least: N, most: float = math.inf) -> Callable[[str], N]:
    def read(text: str) -> N:
        try:
            if least <= (value := kind(text)) < most + 1:
                return value
        except ValueError:
            pass
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise argparse.ArgumentTypeError(f"expected a number {bounds}, not {text!r}")

    return read


def _prices(text: str) -> tuple[float, ...]:
    prices = tuple(map(number(float, 0.0), text.split(",")))
    if len(prices) not in (2, 3):
        raise argparse.ArgumentTypeError("expected IN,OUT or IN,OUT,CACHED, such as 0.2,1.2")
    return prices


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description,
        epilog="Exit status: 0 done; 1 defects remain, or the run stopped and can be resumed; 2 wrong usage.",
    )
    parser.add_argument("--version", action="version", version=f"Bookcrew {__version__}")
    parser.add_argument("--dry-run", action="store_true", help="estimate tokens and cost; call no model")
    parser.add_argument("--json", action="store_true", help="print the results alone on standard output")

    add = parser.add_argument_group("model").add_argument
    add("--provider", choices=list(PROVIDERS), type=str.lower, help="default: the first whose key is set")
    add("--model", help="default: the provider's, such as gpt-5.6-luna")
    add("--base-url", metavar="URL", help="any OpenAI-compatible server")
    add("--thinking", action="store_true", help="let the model reason first (slower and dearer)")
    add("--context-window", type=number(int, SMALLEST_CONTEXT_WINDOW), metavar="TOKENS", help="make every call fit")
    add("--timeout", type=number(float, 0.1), default=300, metavar="SECONDS", help="for one call (default: 300)")
    add("--concurrency", type=number(int, 1, 512), default=CONCURRENCY, metavar="N", help="calls at once (default: 16)")
    add("--token-budget", type=number(int, 0), metavar="TOKENS", help="the most that this command may spend")
    add("--cost-budget", type=number(float, 0.0), metavar="DOLLARS", help="the same, in US dollars")
    add("--price", type=_prices, default=(), metavar="IN,OUT[,CACHED]", help="dollars per million tokens, if not known")

    add = parser.add_argument_group("translation").add_argument
    add("--source-lang", "--from", metavar="LANG", help="the book's language, as a code or a name")
    add("--glossary", type=Path, metavar="FILE", help="your terms, as CSV, TSV or JSON")
    add("--guide", type=Path, metavar="FILE", help="your style guide")
    add("--no-glossary", action="store_true", help="skip the Glossary Agent; only --glossary terms apply")
    add("--no-proofreading", action="store_true", help="skip the Proofreading Agent; defects are still refused")
    add("--protocol", choices=["default", "textbook"], default="default", help="textbook: the book's own procedure")
    add("--max-unit-characters", type=number(int, 200), default=UNIT_CHARACTERS, metavar="N", help="the size of a unit")
    return parser


def new_experiment_parser(description: str | None) -> argparse.ArgumentParser:
    parser = new_parser(description)
    parser.set_defaults(source_lang="en")
    parser.add_argument(
        "--target-lang", default="zh", metavar="LANG", help="such as ja, Japanese or 日文 (default: zh)"
    )
    parser.add_argument("--fresh", action="store_true", help="start again instead of going on from saved work")
    return parser
