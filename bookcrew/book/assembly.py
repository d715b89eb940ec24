"""Splice translations into a chapter, then parse it again to prove that its structure is the source's."""

from collections.abc import Iterable

from bookcrew.book.chapter import Chapter, Edit
from bookcrew.errors import UsageError


def breaking(chapter: Chapter, edits: list[Edit]) -> list[Edit]:
    """The edits that would change the chapter's structure. Halving finds them in few parses."""
    sound: list[Edit] = []

    def search(candidates: list[Edit]) -> list[Edit]:
        if not candidates or _keeps_structure(chapter, sound + candidates):
            sound.extend(candidates)
            return []
        if len(candidates) == 1:
            return candidates
        middle = len(candidates) // 2
        return search(candidates[:middle]) + search(candidates[middle:])

    return search(edits)


def _keeps_structure(chapter: Chapter, edits: Iterable[Edit]) -> bool:
    try:
        found = chapter.revised(chapter.splice(edits)).structure
    except UsageError:
        return False
    return (found.blocks, found.marks) == (chapter.structure.blocks, chapter.structure.marks)
