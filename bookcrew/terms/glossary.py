"""Terms, and the glossary that holds them."""

from collections.abc import Iterable
from typing import Literal

from pydantic import ConfigDict, Field

from bookcrew.stored import Document, Record

Origin = Literal["house", "editor", "mined"]


class Term(Record):
    model_config = ConfigDict(frozen=True)

    source: str
    target: str
    forbidden: tuple[str, ...] = ()
    pos: str = ""
    context: str = ""
    origin: Origin = "mined"

    @property
    def is_kept(self) -> bool:
        return self.source == self.target

    @property
    def is_binding(self) -> bool:
        """A person chose it, so changing it reopens finished work."""
        return self.origin != "mined"

    @property
    def rule(self) -> str:
        return " | ".join((self.target, *self.forbidden))

    @property
    def line(self) -> str:
        """As the Translation and Proofreading models read it."""
        remarks = [f"never {', '.join(self.forbidden)}"] if self.forbidden else []
        remarks += [self.context] if self.context else []
        return f"{self.source} → {self.target}" + (f" ({'; '.join(remarks)})" if remarks else "")


class Glossary(Document):
    terms: list[Term] = Field(default_factory=list)
    considered: list[str] = Field(default_factory=list)  # candidates that are never proposed again
    sheet_sha256: str = ""  # of the editable sheet, as it was when these terms last agreed with it


def stem(source: str) -> str:
    """Equal for the forms of one term: its case, its hyphens and its English plural."""
    words = " ".join(source.casefold().replace("-", " ").split())
    return words[:-3] + "y" if words.endswith("ies") else words.removesuffix("s")


def overridden(terms: Iterable[Term], stronger: Iterable[Term]) -> list[Term]:
    """The stronger terms, then those others that do not restate one of them."""
    first = list(stronger)
    stems, sources = {stem(term.source) for term in first}, {term.source for term in first}
    return first + [
        term for term in terms if term.source not in sources and (term.is_binding or stem(term.source) not in stems)
    ]
