"""A chapter: its text, its segments, and the splicing of new text into it."""

import dataclasses
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from bookcrew.book.dialects import flavours_of
from bookcrew.book.front_matter import front_matter
from bookcrew.book.scanner import Structure, scan
from bookcrew.book.segment import LETTER, Segment, prose_of
from bookcrew.errors import UsageError
from bookcrew.files import digest

_LINE_END = re.compile(r"\r\n?|\n")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Chapter:
    """Offsets refer to `text`, whose lines end in \\n. Parsing waits until something needs it."""

    def __init__(self, name: str, text: str, flavours: tuple[str, ...] | None = None) -> None:
        self.name = name
        self.original = text
        self.text = _LINE_END.sub("\n", text) if "\r" in text else text
        self.flavours = flavours_of(name, self.text) if flavours is None else flavours

    @cached_property
    def structure(self) -> Structure:
        end, values = front_matter(self.text)
        try:
            structure = scan(self.text, self.flavours, end)
        except UsageError as error:
            raise UsageError(f"{self.name}: {error}") from None
        metadata = [
            dataclasses.replace(segment, start=value.start, end=value.end)
            for value in values
            if (segment := _metadata_segment(value.text))
        ]
        structure.segments[:0] = metadata
        return structure

    @cached_property
    def segments(self) -> list[Segment]:
        headings = iter(self.structure.headings)
        upcoming = next(headings, None)
        path: list[tuple[int, str]] = []
        titles: tuple[str, ...] = ()
        segments = []
        for run in self.structure.segments:
            prose = prose_of(run.text)
            level = 0
            while upcoming and upcoming.start <= run.start + 1:
                level, upcoming = upcoming.level, next(headings, None)
                path = [entry for entry in path if entry[0] < level]
                titles = tuple(title for _, title in path)
            if LETTER.search(prose):
                key = digest(run.kind, run.text, *(mark.kind for mark in run.marks))
                place = self.name, self.line_of(run.start), titles
                parts = run.kind, run.start, run.end, run.text, run.marks, run.stars, run.spellings
                segments.append(Segment(*parts, self.flavours, key, *place))
            if level:
                path.append((level, prose[:80]))
                titles += (prose[:80],)
        return segments

    def line_of(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    def revised(self, text: str) -> "Chapter":
        """Another version of this chapter, read in the same dialect."""
        return self if text == self.original else Chapter(self.name, text, self.flavours)

    def splice(self, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
        """The text, or a slice of it, with these edits made. Everything else is the source's own."""
        return "".join(text for _, text in self._parts(edits, start, end))

    def as_saved(self, edits: Iterable[Edit]) -> str:
        """Like `splice`, with the source's line ends, even where it mixes them."""
        if self.original == self.text:
            return self.splice(edits)
        ends = _LINE_END.findall(self.original)
        saved: list[str] = []
        for position, text in self._parts(edits, 0, None):
            first = self.line_of(position) - 1
            for number, line in enumerate(text.split("\n")):
                saved += ends[min(first + number - 1, len(ends) - 1)] if number else "", line
        return "".join(saved)

    def _parts(self, edits: Iterable[Edit], position: int, end: int | None) -> Iterator[tuple[int, str]]:
        for edit in sorted(edits):
            yield position, self.text[position : edit.start]
            yield edit.start, edit.text
            position = edit.end
        yield position, self.text[position:end]


def _metadata_segment(value: str) -> Segment | None:
    line = "# " + " ".join(value.split())
    runs = scan(line).segments
    if len(runs) == 1 and (runs[0].start, runs[0].end) == (2, len(line)):
        return dataclasses.replace(runs[0], kind="metadata")
    return Segment("metadata", 0, 0, line[2:]) if not re.search(r"[<*`\\{]", line) else None
