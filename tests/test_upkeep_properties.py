"""Any order of edits, corrections and interruptions never loses a correction or pays for unchanged text."""

import itertools
import os
import shutil
from pathlib import Path
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from support import Server, read, translate, write

from benchmarks.simulator import error

NOUNS = ("harbour", "lantern", "orchard")
FRAMES = (
    "The {} stands beside gate {}.",
    "Nobody remembers who built this {} in {}.",
    "Every {} costs {} coins, they say.",
)
ANY = st.integers(0, 50)


class Upkeep(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        for folder in ("book", "zh"):
            shutil.rmtree(folder, ignore_errors=True)
        self.server = Server().__enter__()
        self.environment = mock.patch.dict(os.environ, self.server.environment)
        self.environment.start()
        self.numbers = itertools.count(101)
        self.chapters = {name: [self.paragraph() for _ in range(3)] for name in ("a.md", "b.md")}
        self.glossary = {"unused": "不用"}
        self.paid, self.corrections, self.written = set(), {}, {}
        self.rerun()

    def teardown(self):
        try:
            self.rerun()
        finally:
            self.environment.stop()
            self.server.__exit__()

    def paragraph(self):
        number = next(self.numbers)
        return FRAMES[number // 3 % 3].format(NOUNS[number % 3], number)

    def pick(self, choice):
        return list(self.chapters.values())[choice % 2], choice

    @rule(choice=ANY)
    def edit_the_source(self, choice):
        paragraphs, index = self.pick(choice)
        self.corrections.pop(paragraphs[index % len(paragraphs)], None)
        paragraphs[index % len(paragraphs)] += f" See page {next(self.numbers)}."

    @rule(choice=ANY)
    def add_a_paragraph(self, choice):
        paragraphs, index = self.pick(choice)
        paragraphs.insert(index % len(paragraphs), self.paragraph())

    @rule(choice=ANY, to=ANY)
    def move_a_paragraph(self, choice, to):
        (paragraphs, index), (others, place) = self.pick(choice), self.pick(to)
        if len(paragraphs) > 1:
            moved = paragraphs.pop(index % len(paragraphs))
            others.insert(place % (len(others) + 1), moved)

    @rule()
    def rename_a_chapter(self):
        self.chapters[f"c{next(self.numbers)}.md"] = self.chapters.pop(next(iter(self.chapters)))

    @precondition(lambda self: self.written)
    @rule(choice=ANY)
    def correct_the_output(self, choice):
        name, sources = list(self.written.items())[choice % 2]
        blocks, index = read(f"zh/{name}").split("\n\n"), choice % len(sources)
        blocks[index] = f"这是编辑的第 {next(self.numbers)} 处改写。"
        write(f"zh/{name}", "\n\n".join(blocks))
        if any(sources[index] in paragraphs for paragraphs in self.chapters.values()):
            self.corrections[sources[index]] = blocks[index]

    @rule(noun=st.sampled_from(NOUNS))
    def edit_the_glossary(self, noun):
        self.glossary[noun] = "译名" + chr(0x4E00 + next(self.numbers))
        self.paid = {text for text in self.paid if noun not in text}

    @rule(calls=st.integers(0, 2))
    def interrupt(self, calls):
        broke = 402, error("402", "Insufficient Balance")
        self.server.intercept = lambda _, usual: usual() if len(self.server.calls) < calls else broke
        self.run(status=None)
        self.server.intercept = None

    @rule()
    def rerun(self):
        self.run(status=0)
        for name, paragraphs in self.chapters.items():
            for source, block in zip(paragraphs, read(f"zh/{name}").split("\n\n"), strict=True):
                assert block == self.corrections.get(source, block) != source

    def run(self, status):
        shutil.rmtree("book", ignore_errors=True)
        for name, paragraphs in self.chapters.items():
            write(Path("book", name), "\n\n".join(paragraphs))
        write("terms.csv", "".join(f"{term},{target}\n" for term, target in self.glossary.items()))
        self.server.forget()
        if translate("--glossary", "terms.csv", "--concurrency", 1, status=status).status == 0:
            self.written = {name: list(paragraphs) for name, paragraphs in self.chapters.items()}
        del self.server.requests[len(self.server.calls) :]  # those that were refused cost nothing
        sent = set(self.server.segments_sent())
        assert not sent & (self.paid | set(self.corrections))
        self.paid |= sent


TestUpkeep = Upkeep.TestCase
TestUpkeep.settings = settings(max_examples=25, stateful_step_count=14)
