"""Find terms in prose: whole words, plurals, the longest term, and scripts without spaces."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

import regex

from bookcrew.languages import HANGUL, UNSPACED
from bookcrew.terms.glossary import Term

_DENSE = UNSPACED + HANGUL  # Korean glues its particles to the word, so it too is matched by character
_WORD = re.compile(rf"[{_DENSE}]|[^\W{_DENSE}]+|[^\w\s-]")
_HAS_DENSE = re.compile(f"[{_DENSE}]")

Words = tuple[str, ...]


class Matcher:
    """A term in lower case matches any case; its capitals must be matched, so that IT is not "it"."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = list(terms)
        self._forms: dict[Words, list[tuple[Words, Term]]] = {}
        self._lengths: dict[str, list[int]] = {}
        self._found: dict[str, Counter[Term]] = {}
        # Exact spellings come before plurals, and Go before go.
        ordered = sorted(self.terms, key=lambda term: term.source.islower())
        spelled = [(words, term) for term in ordered if (words := tuple(_words(term.source)))]
        inflected = [((*words[:-1], last), term) for words, term in spelled for last in _plurals(words[-1])]
        for words, term in spelled + inflected:
            folded = tuple(map(str.lower, words))
            self._forms.setdefault(folded, []).append((words, term))
            self._lengths[folded[0]] = sorted({len(words), *self._lengths.get(folded[0], ())}, reverse=True)

    def find(self, prose: str) -> Counter[Term]:
        if prose not in self._found:
            self._found[prose] = Counter(self._occurrences(prose))
        return self._found[prose]

    def _occurrences(self, prose: str) -> Iterator[Term]:
        words = _words(prose) if self.terms else []
        folded = list(map(str.lower, words))
        end = 0
        for index in [index for index, word in enumerate(folded) if word in self._lengths]:
            for length in self._lengths[folded[index]] if index >= end else ():
                forms = self._forms.get(tuple(folded[index : index + length]), ())
                found = words[index : index + length]
                term = next((term for form, term in forms if all(map(_case_agrees, form, found))), None)
                if term:
                    end = index + length
                    yield term
                    break


@functools.lru_cache(maxsize=4)
def matcher_for(*terms: Term) -> Matcher:
    """One for all who use the same terms, so that each segment is searched once."""
    return Matcher(terms)


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text))


def _case_agrees(listed: str, found: str) -> bool:
    return listed == found or listed.islower() or (found.isupper() and listed.istitle() and len(found) > 3)


def _plurals(word: str) -> list[str]:
    if len(word) < 2 or not word[-1].isalpha():
        return []
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return [word + "es", *([word[:-2] + "es"] if word.endswith("is") else [])]
    return [word + "s", *([word[:-1] + "ies"] if word.endswith("y") else [word + "es"] * word.endswith("o"))]


def count_renderings(prose: str, renderings: tuple[str, ...]) -> Counter[str]:
    """The longest wins, so 提示 inside 提示词 is not counted."""
    ordered, pattern = _any_of(renderings)
    return Counter(ordered[(found.lastindex or 1) - 1] for found in pattern.finditer(prose))


@functools.cache
def _any_of(renderings: tuple[str, ...]) -> tuple[list[str], "regex.Pattern[str]"]:
    ordered = sorted(set(renderings), key=lambda rendering: (-len(rendering), rendering))
    # `re` takes milliseconds to compile each large character class, and a glossary has thousands.
    return ordered, regex.compile("|".join(f"({_rendering_pattern(each)})" for each in ordered), regex.I)


def uses(prose: str, term: Term) -> bool:
    """Whether a translation has the term's rendering, allowing for inflection and compounds."""
    if term.target in prose:
        return True
    if _HAS_DENSE.search(term.target):
        return "".join(term.target.casefold().split()) in "".join(prose.casefold().split())
    folded = prose.casefold()
    return all(_root(word) in folded for word in re.split(r"[\s-]+", term.target.casefold()))


def _root(word: str) -> str:
    return word[: max(4, len(word) - 2)]


def _rendering_pattern(rendering: str) -> str:
    if _HAS_DENSE.search(rendering):
        return r"\s?".join(map(re.escape, rendering.replace(" ", "")))
    letter = rf"[^\W{_DENSE}]"
    words = r"\w{0,3}[\s-]".join(map(re.escape, re.split(r"[\s-]+", rendering)))
    return rf"(?<!{letter}){words}{letter}{{0,{min(3, len(rendering) // 3)}}}(?!{letter})"
