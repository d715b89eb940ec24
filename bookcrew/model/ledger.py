"""Every call, on disk before its reply is used."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from pathlib import Path

from bookcrew.stored import Journal, Record


class Call(Record):
    agent: str
    task: str
    provider: str
    model: str  # the one that answered
    outcome: str  # how the reply ended (stop, length, content_filter), or what went wrong
    completed: bool = False
    response_id: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    estimated: bool = False  # the provider gave no usage, so the counts are ours
    cost: float | None = None
    started: float = 0  # on the ledger's clock
    latency: float = 0
    request: str = ""  # a hash; it and the reply are kept until the work that they serve is done
    reply: str = ""


class Totals(Record):
    calls: int
    failed_calls: int
    estimated_calls: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    reasoning_tokens: int
    total_tokens: int
    context_peak: int
    cost: float | None
    seconds: float


def totals(calls: Sequence[Call]) -> Totals:
    billed = [call for call in calls if call.completed]
    costs = [call.cost for call in billed if call.cost is not None]
    return Totals(
        calls=len(billed),
        failed_calls=len(calls) - len(billed),
        estimated_calls=sum(call.estimated for call in billed),
        input_tokens=sum(call.input_tokens for call in billed),
        output_tokens=sum(call.output_tokens for call in billed),
        cached_tokens=sum(call.cached_tokens for call in billed),
        reasoning_tokens=sum(call.reasoning_tokens for call in billed),
        total_tokens=sum(call.input_tokens + call.output_tokens for call in billed),
        context_peak=max((call.input_tokens for call in billed), default=0),
        cost=round(sum(costs), 8) if len(costs) == len(billed) else None,
        seconds=round(max((call.started + call.latency for call in calls), default=0), 3),
    )


class Ledger:
    def __init__(self, path: Path) -> None:
        self._journal = Journal(path, Call)
        self.calls = self._journal.read()
        self.earlier = len(self.calls)
        self.listeners: list[Callable[[Call], None]] = []
        self._zero = time.monotonic() - totals(self.calls).seconds
        self._unused: dict[str, deque[Call]] = defaultdict(deque)
        for call in self.calls:
            if call.request:
                self._unused[call.request].append(call)

    def clock(self) -> float:
        """Active seconds: the clock stands still between a stop and the command that goes on."""
        return time.monotonic() - self._zero

    def record(self, call: Call) -> None:
        self._journal.append(call, paid_for=call.completed)
        self.calls.append(call)
        for listener in self.listeners:
            listener(call)

    def replay(self, request: str) -> Call | None:
        """A reply that an interrupted run already paid for."""
        waiting = self._unused.get(request)
        return waiting.popleft() if waiting else None

    def settle(self) -> None:
        """Forgets the replies once the work is over, so that what failed is asked afresh next time."""
        if any(call.request for call in self.calls):
            for call in self.calls:
                call.request = call.reply = ""
            self._journal.rewrite(self.calls)
            self._unused.clear()
