"""Propose terms: what the book says far more often than ordinary writing does."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from bookcrew.languages import UNSPACED
from bookcrew.model.tokens import count_tokens, rank_of
from bookcrew.terms.glossary import stem

FEWEST_USES = 3
_MOST_CHARACTERS = 3_000_000  # of a longer book, an even sample is enough to tell what is frequent
_EVIDENCE = 35  # characters on each side
_PHRASE = re.compile(rf"[^\W\d_{UNSPACED}][^\W{UNSPACED}]*+(?:[ -][^\W\d_{UNSPACED}][^\W{UNSPACED}]*+)*+")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]{{2,}}")
_PARTICLE = re.compile("[的了是在和与或也都就把被这那个们不而以及其为对从有将\u3040-\u309f]")
_DETERMINERS = {"a", "an", "the", "of", "each", "its", "this", "their", "in", "for"}
_FUNCTION_WORDS = frozenset(
    "about above across after again against all already also although always among and another any are "  # noqa: SIM905
    "because been before being between both but can cannot could does doesn don during each either even "
    "every few first from further had has have here how however instead into isn its itself just like many "
    "may might more most much multiple must neither never next nor not often once one only onto other "
    "others our over own per rather same second several should since some still such than that the their "
    "them then there therefore these they third this those three through thus too toward two under until "
    "upon use uses using very via was were what when where whereas whether which while who whose why will "
    "with within without would yet you your chapter figure section table example".split()
)


class Candidate(NamedTuple):
    term: str
    evidence: str


def mine(texts: Sequence[str], known: Collection[str]) -> list[Candidate]:
    """The best candidates first. `known` terms are not proposed again."""
    size = sum(map(len, texts))
    texts = texts[:: size // _MOST_CHARACTERS + 1]
    scores = _spaced_scores(texts) | _unspaced_scores(texts)
    seen = {stem(term) for term in known}
    whole = "\n".join(texts)
    wanted = min(240, max(24, round(math.sqrt(count_tokens(whole[:20_000]) * size / max(1, len(whole[:20_000]))) / 3)))
    candidates: list[Candidate] = []
    for term in sorted(scores, key=lambda term: (-scores[term], term)):
        if len(candidates) == wanted:
            break
        if stem(term) not in seen:
            seen.add(stem(term))
            candidates.append(Candidate(term, _evidence(whole, term)))
    return candidates


def _spaced_scores(texts: Sequence[str]) -> dict[str, float]:
    spellings: Counter[str] = Counter()
    after_determiner: set[str] = set()
    is_content: dict[str, bool] = {}
    total = 0
    for phrase in _PHRASE.findall("\n".join(texts)):
        run: list[str] = []
        previous = ""
        for word in phrase.split(" "):
            total += 1
            if word not in is_content:
                lower = word.lower()
                is_content[word] = 1 < len(word) < 40 and lower not in _FUNCTION_WORDS and rank_of(lower) > 1_150
            if is_content[word]:
                run = [*run[-2:], word]
                for length in range(1, len(run) + 1):
                    spellings[" ".join(run[-length:])] += 1
                if previous in _DETERMINERS:
                    after_determiner.add(stem(word))
            else:
                run = []
            previous = word
    counts: Counter[str] = Counter()
    forms = defaultdict(list)
    for spelling, count in spellings.most_common():
        key = stem(spelling)
        counts[key] += count
        forms[key].append(spelling)
    frequent = {key: count for key, count in counts.items() if count >= FEWEST_USES}
    independent = _apart_from_longer(frequent, lambda key: [key.partition(" ")[2], stem(key.rpartition(" ")[0])])
    scores = {}
    for key, count in independent.items():
        name = _plainest(forms[key])
        words = name.lower().replace("-", " ").split()
        # By Zipf's law, ordinary writing has a word about 0.1 / rank of the time.
        expected = total * 0.5 / min(sum(map(rank_of, words)) * len(words) ** 2, 400_000)
        score = math.sqrt(count) * math.log(max(count / expected, 1)) ** 2
        is_unlike_a_noun = name.endswith(("ly", "ed")) or (len(words) == 1 and key not in after_determiner)
        scores[name] = score * (0.4 if is_unlike_a_noun else 1)
    return scores


def _plainest(spellings: list[str]) -> str:
    """The singular, with the hyphens of the first spelling and as few capitals as the book ever gives it."""
    alike = [spelling.split() for spelling in spellings if spelling.count("-") == spellings[0].count("-")]
    words = []
    for forms in zip(*alike, strict=False):
        shortest = min(forms, key=lambda word: (len(word), sum(map(str.isupper, word))))
        words.append(shortest.lower() if any(map(str.islower, forms)) else shortest)
    return " ".join(words)


def _unspaced_scores(texts: Sequence[str]) -> dict[str, float]:
    runs = [part for run in _UNSPACED_RUN.findall("\n".join(texts)[:500_000]) for part in _PARTICLE.split(run)]
    counts = Counter(sequence for run in runs for sequence in _sequences(run))
    frequent = {sequence: count for sequence, count in counts.items() if count >= FEWEST_USES}
    independent = _apart_from_longer(frequent, lambda sequence: [sequence[1:], sequence[:-1]])
    return {sequence: math.sqrt(count) * 5 * min(len(sequence), 4) for sequence, count in independent.items()}


def _sequences(run: str) -> Iterator[str]:
    return (run[start : start + size] for size in range(2, 9) for start in range(len(run) - size + 1))


def _apart_from_longer(counts: dict[str, int], parts_of: Callable[[str], list[str]]) -> dict[str, int]:
    """Drops a sequence that hardly occurs outside one longer sequence."""
    swallowed = {
        part for key, count in counts.items() for part in parts_of(key) if count > 0.8 * counts.get(part, math.inf)
    }
    return {key: count for key, count in counts.items() if key not in swallowed}


def _evidence(text: str, term: str) -> str:
    spellings = f" {term} ", f" {term.title()} ", term
    start = next((found for spelling in spellings if (found := text.find(spelling)) >= 0), 0)
    end = start + len(term) + 1
    before, after = text[max(0, start - _EVIDENCE) : start], text[end : end + _EVIDENCE]
    before = before.rpartition("\n")[2] if "\n" in before else before.partition(" ")[2] or before[-12:]
    after = after.partition("\n")[0] if "\n" in after else after.rpartition(" ")[0] or after[:12]
    return " ".join(f"{before}{text[start:end]}{after}".replace("|", " ").replace("\ufffc", "…").split())
