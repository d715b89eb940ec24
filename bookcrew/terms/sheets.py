"""Glossary files as people save them, and the sheet that Bookcrew writes for them to edit."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import regex

from bookcrew.errors import UsageError
from bookcrew.files import read_text
from bookcrew.languages import Language, find_language
from bookcrew.stored import FORMAT
from bookcrew.terms.glossary import Origin, Term

MAX_TERMS = 100_000
MAX_TERM_LENGTH = 200
COLUMNS = ("source", "target", "forbidden", "keep", "note")

_HEADERS = {
    "source": "source|src|term|terms|original|word|from|原文|原词|术语|術語|源语言|源术语|用語|begriff|quelle|terme",
    "target": "target|tgt|translation|translations|rendering|to|译文|譯文|译法|译名|翻译|目标语言|目标术语|訳語"
    "|übersetzung|ziel|traduction|traducción",
    "forbidden": "forbidden|avoid|banned|wrong|variants|donotuse|禁用|禁止|禁用词|禁用译法|错误译法|避免|verboten",
    "keep": "keep|untranslated|keepuntranslated|donottranslate|dnt|保留|不翻译|不译|保留原文",
    "note": "note|notes|context|comment|comments|definition|备注|说明|注释|anmerkung",
}
_YES = {"yes", "y", "true", "1", "x", "keep", "是", "ja", "oui", "✓", "wahr"}
_NO = {"", "no", "n", "false", "0", "-", "否", "nein", "non", "falsch"}
_FORMULA = re.compile(r"'*[=+@＝＋＠－-]")
_ROWS_ABOVE_A_HEADER = 12

Row = tuple[str, dict[str, str]]  # where it is, and its cells by column


class Pair(NamedTuple):
    source: Language | None
    target: Language


def read_terms(path: Path, pair: Pair, origin: Origin = "house") -> list[Term]:
    text = read_text(path)
    is_json = path.suffix.lower() == ".json" or text.lstrip().startswith(("{", '["', "[{", '[["', "[\n"))
    terms: dict[str, tuple[str, Term]] = {}
    for place, cells in (_json_rows if is_json else _table_rows)(path, text, pair):
        term = _term(f"{path}, {place}", cells, origin)
        first_place, first = terms.setdefault(term.source, (place, term))
        if first.target != term.target:
            raise UsageError(
                f"{path}: {first_place} and {place} disagree on {term.source!r} "
                f"({first.target!r} or {term.target!r}). Keep one."
            )
        forbidden = tuple(dict.fromkeys(first.forbidden + term.forbidden))
        terms[term.source] = first_place, first.model_copy(update={"forbidden": forbidden})
        if len(terms) > MAX_TERMS:
            raise UsageError(f"{path} holds more than the limit of {MAX_TERMS:,} terms.")
    if not terms and origin == "house":
        raise UsageError(f"{path} holds no term. Each row needs a source term and its translation.")
    return [term for _, term in terms.values()]


def sheet_of(terms: Iterable[Term]) -> bytes:
    """The byte order mark tells Excel that this is UTF-8, and an apostrophe that a cell is no formula."""
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow([*COLUMNS, f"format {FORMAT}"])
    for term in terms:
        cells = term.source, term.target, " | ".join(term.forbidden), "yes" * term.is_kept, term.context, ""
        # Some spreadsheets split at semicolons, so a formula could also start after one.
        writer.writerow(re.sub(r";(?=\s*[=+@-])", ";'", "'" * bool(_FORMULA.match(cell)) + cell) for cell in cells)
    return sheet.getvalue().encode("utf-8-sig")


def _term(place: str, cells: dict[str, str], origin: Origin) -> Term:
    source, target, forbidden, keep, note = (_unguarded(cells.get(column, "")) for column in COLUMNS)
    if keep.casefold() not in _YES | _NO:
        raise UsageError(f"{place}: the keep column says {keep!r}. Write yes, or leave it empty.")
    if keep.casefold() in _YES and not target:
        target = source
    elif keep.casefold() in _YES and target != source:
        raise UsageError(f"{place}: {source!r} is both kept and translated. Clear one of the two cells.")
    if not source or not target:
        raise UsageError(
            f"{place}: {source or target!r} needs both a source and a translation. "
            "To keep a term as it is, repeat it as its translation."
        )
    if max(len(source), len(target)) > MAX_TERM_LENGTH:
        raise UsageError(f"{place}: a term is longer than the limit of {MAX_TERM_LENGTH} characters.")
    variants = tuple(filter(None, map(str.strip, re.split("[|;,；，、]", forbidden))))
    if target in variants:
        raise UsageError(f"{place}: {target!r} is both the translation and forbidden.")
    return Term(source=source, target=target, forbidden=variants, context=note[:MAX_TERM_LENGTH], origin=origin)


def _unguarded(cell: str) -> str:
    cell = re.sub(r";'(?=\s*[=+@-])", ";", " ".join(cell.split()))
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _column(title: str) -> str | Language:
    name = re.sub(r"[\W_]+", "", re.sub(r"[(（].*", "", title.casefold()))
    short = re.sub(r"(?<=.)(?:terms?|text|variants?|language|术语|译名)$", "", name)
    for column, names in _HEADERS.items():
        if {name, short} & set(names.split("|")):
            return column
    spoken = (find_language(title) or find_language(short)) if 1 < len(title) < 30 else None
    return spoken or ""


def _columns(path: Path, titles: Sequence[str], pair: Pair) -> list[str]:
    """A column may be headed by its role or by its language, and a sheet may hold more languages than two."""
    found = list(map(_column, titles))
    columns = [column if isinstance(column, str) else "" for column in found]
    spoken = {column: index for index, column in enumerate(found) if isinstance(column, Language)}
    if "target" not in columns and (own := _closest(pair.target, spoken)):
        columns[spoken.pop(own)] = "target"
    if "source" not in columns and "target" in columns and spoken:
        own = _closest(pair.source, spoken) if pair.source else None
        if not own and len(spoken) > 1:
            raise UsageError(f"{path} has columns for several languages. Name the book's with --source-lang.")
        columns[spoken[own or next(iter(spoken))]] = "source"
    return [column if column not in columns[:index] else "" for index, column in enumerate(columns)]


def _closest(wanted: Language, among: Collection[Language]) -> Language | None:
    related = (other for other in among if other.code.split("-")[0] == wanted.code.split("-")[0])
    return wanted if wanted in among else next(related, None)


def _table_rows(path: Path, text: str, pair: Pair) -> Iterator[Row]:
    rows = max((_split(path, text, delimiter) for delimiter in "\t,;|，"), key=_rows_with_two_cells)
    rows = [(line, cells) for line, cells in rows if not re.match(r"# |sep=|:?-{3,}:?$", "".join(cells[:1]))]
    for index, (_, cells) in enumerate(rows[:_ROWS_ABOVE_A_HEADER]):
        columns = _columns(path, cells, pair)
        if {"source", "target"} <= set(columns):
            rows = [row for row in rows[index + 1 :] if row[1] != cells]
            break
        languages = {title for title in map(_column, cells) if isinstance(title, Language)}
        if len(languages) > 1 and all(map(_column, filter(None, cells))):
            raise UsageError(f"{path} has no column for {pair.target.name}.")
    else:
        while rows and sum(map(bool, rows[0][1])) < 2:  # a title
            rows.pop(0)
        columns = _columns_without_a_header([cells for _, cells in rows], pair.target)
    for line, cells in rows:
        if any(cells[len(columns) :]):
            raise UsageError(f"{path}, line {line}: more cells than columns. Quote a cell that holds a separator.")
        yield f"line {line}", dict(zip(columns, cells, strict=False))


def _split(path: Path, text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise UsageError(f"{path}, line {reader.line_num}: {error}.") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def _rows_with_two_cells(rows: list[tuple[int, list[str]]]) -> int:
    return sum(len(cells) > 1 for _, cells in rows)


def _columns_without_a_header(rows: list[list[str]], target: Language) -> list[str]:
    """In their documented order, after any empty or numbering columns; but the scripts may say otherwise."""
    width = max(map(len, rows), default=0)
    cells = ["".join(row[index] for row in rows if index < len(row)) for index in range(width)]
    skipped = next((index for index, column in enumerate(cells) if column and not column.isdigit()), 0)
    shares = [len(regex.findall(f"[{target.letters}]", column)) / (len(column) or 1) for column in cells[skipped:]]
    order = ["target", "source"] if len(shares) > 1 and shares[0] > 0.5 > 0.05 > shares[1] else COLUMNS[:2]
    return [*[""] * skipped, *order, *COLUMNS[2:]]


def _json_rows(path: Path, text: str, pair: Pair) -> Iterator[Row]:
    try:
        content = json.loads(text, object_pairs_hook=tuple)  # pairs, so that a repeated key is not lost
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from None
    if isinstance(content, tuple):
        lists = [value for key, value in content if key.casefold() in ("glossary", "terms", "entries")]
        content = lists[0] if lists and isinstance(lists[0], list | tuple) else content
    if not isinstance(content, list | tuple):
        raise UsageError(f"{path} must hold a list of terms, or an object of source: translation.")
    position = line = 0
    for number, entry in enumerate(content, 1):
        cells = _json_cells(path, entry, isinstance(content, tuple), pair)
        # The parser gives no positions, so the line is that of the term's next mention.
        found = text.find(json.dumps(cells.get("source", ""), ensure_ascii=False), position)
        if found >= 0:
            line, position = line + text.count("\n", position, found), found + 1
        yield f"line {line + 1} (entry {number})" if found >= 0 else f"entry {number}", cells


def _json_cells(path: Path, entry: Any, is_item: bool, pair: Pair) -> dict[str, str]:
    if is_item and isinstance(entry[1], tuple):
        entry = (("source", entry[0]), *entry[1])
    elif is_item or isinstance(entry, list):
        entry = tuple(zip(COLUMNS, entry, strict=False))
    pairs = entry if isinstance(entry, tuple) else (("source", entry),)
    values = ("|".join(map(str, v)) if isinstance(v, list) else "" if v is None else str(v) for _, v in pairs)
    return dict(zip(_columns(path, [key for key, _ in pairs], pair), values, strict=True))
