"""From a command's options to a job and a connection."""

import asyncio
import itertools
from argparse import Namespace
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from bookcrew.errors import UsageError
from bookcrew.files import read_text
from bookcrew.job import Job
from bookcrew.languages import Language, language
from bookcrew.model.connection import Connection
from bookcrew.model.limits import Budget, Gate
from bookcrew.model.prices import Prices
from bookcrew.model.providers import Endpoint, choose_endpoint, environment
from bookcrew.model.tokens import count_tokens
from bookcrew.terms.glossary import Term
from bookcrew.terms.sheets import Pair, read_terms

T = TypeVar("T")

MAX_GUIDE_TOKENS = 20_000


def job_for(options: Namespace, target_name: str, mandate: Callable[[Language], tuple[Term, ...]] | None = None) -> Job:
    """Only an experiment has a mandate: the house terms that apply unless the user brings some."""
    target = language(target_name)
    source = language(options.source_lang) if options.source_lang else None
    if source == target:
        raise UsageError(f"The book is taken to be in {target.name} already. Name its language with --source-lang.")
    house_terms = None
    if options.glossary:
        house_terms = tuple(read_terms(options.glossary, Pair(source, target)))
    elif mandate:
        house_terms = () if options.no_glossary else mandate(target)
    guide = "\n".join(read_text(options.guide).splitlines()).strip() if options.guide else ""
    most = options.context_window // 4 if options.context_window else MAX_GUIDE_TOKENS
    if guide and count_tokens(guide) > most:
        raise UsageError(f"{options.guide} goes with every call, so it may have at most {most:,} tokens.")
    return Job(
        target=target,
        source=source,
        textbook=options.protocol == "textbook",
        concurrency=options.concurrency,
        context_window=options.context_window,
        unit_characters=options.max_unit_characters,
        house_terms=house_terms,
        style_guide=guide,
        mine_terms=not options.no_glossary,
        proofread=not options.no_proofreading,
        is_experiment=mandate is not None,
    )


def endpoint_for(options: Namespace) -> Endpoint:
    return choose_endpoint(environment(), options.provider or "", options.model or "", options.base_url or "")


def connect(options: Namespace, endpoint: Endpoint, beside: Connection | None = None) -> Connection:
    """A connection `beside` another shares its budget, and its slots if the host is the same."""
    prices = Prices(endpoint, options.price if not beside or beside.endpoint == endpoint else ())
    if options.cost_budget is not None and prices.cost(1, 1) is None and not options.dry_run:
        raise UsageError(
            f"The price of {endpoint} is unknown, so --cost-budget cannot be kept. Give --price, or use --token-budget."
        )
    return Connection(
        endpoint,
        prices,
        gate=beside.gate if beside and beside.endpoint.host == endpoint.host else Gate(options.concurrency),
        budget=beside.budget if beside else Budget(options.token_budget, options.cost_budget),
        timeout=options.timeout,
        context_window=options.context_window,
        thinking=options.thinking,
    )


def connect_judges(options: Namespace, translator: Connection) -> list[Connection]:
    providers = options.judge_provider or [""]
    models = options.judge_model or [""] * len(providers)
    if len(providers) not in (1, len(models)):
        raise UsageError("Give --judge-provider once for all judges, or once for each --judge-model.")
    own = translator.endpoint
    endpoints = (
        own.serving(model or own.model)
        if provider in ("", own.provider.name)
        else choose_endpoint(environment(), provider, model)
        for model, provider in zip(models, itertools.cycle(providers))
    )
    return [connect(options, endpoint, translator) for endpoint in {str(each): each for each in endpoints}.values()]


def run_then_close(work: Awaitable[T], connections: Sequence[Connection]) -> T:
    async def run() -> T:
        try:
            return await work
        finally:
            for connection in connections:
                await connection.close()

    return asyncio.run(run())
