"""From verdicts to a comparison of two arms."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from bookcrew.experiment.judge import DIMENSIONS, Case, Verdict
from bookcrew.experiment.statistics import bootstrap, mean

NO_DIFFERENCE = "no detectable difference"


class Ruling(NamedTuple):
    """One judge on one unit, over both orders."""

    repeat: int
    unit: int
    scores: dict[str, dict[str, float]]  # by arm, then dimension
    winner: str  # an arm, or "tie"
    flipped: bool


def rulings(cases: Sequence[Case], verdicts: Mapping[str, Verdict]) -> list[Ruling]:
    """A unit counts only with both orders, or the judge's liking for a position would count too."""
    found = []
    for pair in zip(cases[::2], cases[1::2], strict=True):
        if all(case.name in verdicts for case in pair):
            heard = [(dict(zip(case.arms, "XY", strict=True)), verdicts[case.name]) for case in pair]
            scores = {
                arm: {
                    name: fmean(verdict.scores[labels[arm]][name] for labels, verdict in heard) for name in DIMENSIONS
                }
                for arm in pair[0].arms
            }
            one, other = (
                next((arm for arm in labels if labels[arm] == verdict.preferred), "tie") for labels, verdict in heard
            )
            found.append(Ruling(pair[0].repeat, pair[0].unit, scores, one if one == other else "tie", one != other))
    return found


def compare(arms: tuple[str, str], judged: Sequence[Ruling], expected: int) -> dict[str, Any]:
    """Judges and repeats are averaged within a unit first: the units are what is resampled."""
    by_unit, votes = defaultdict(list), defaultdict[tuple[int, int], Counter[str]](Counter)
    for ruling in judged:
        by_unit[ruling.unit].append(ruling)
        votes[ruling.repeat, ruling.unit][ruling.winner] += 1

    def per_unit(arm: str, names: Sequence[str]) -> list[float]:
        return [
            fmean(ruling.scores[arm][name] for ruling in unit for name in names) for _, unit in sorted(by_unit.items())
        ]

    def difference(names: Sequence[str]) -> dict[str, Any]:
        return bootstrap([one - other for one, other in zip(*(per_unit(arm, names) for arm in arms), strict=True)])

    first, second = arms
    winners = Counter(
        first if vote[first] > vote[second] else second if vote[second] > vote[first] else "tie"
        for vote in votes.values()
    )
    overall = difference(DIMENSIONS)
    low, high = overall["interval"] or (0, 0)
    verdict = f"{first if low > 0 else second} is better" if low > 0 or high < 0 else NO_DIFFERENCE
    return {
        "arms": list(arms),
        "verdict": verdict if judged else "not judged",
        "preference": {name: winners[name] for name in (*arms, "tie")},
        "unscored": expected - len(judged),
        "flip_rate": mean([ruling.flipped for ruling in judged]),
        "scores": {arm: bootstrap(per_unit(arm, DIMENSIONS)) for arm in arms},
        "difference": overall,
        "dimensions": {
            name: {**{arm: mean(per_unit(arm, [name])) for arm in arms}, "difference": difference([name])}
            for name in DIMENSIONS
        },
    }


def panel(
    arms: tuple[str, str], cases: Sequence[Case], judges: Mapping[str, Mapping[str, Verdict]], units: int
) -> dict[str, Any]:
    """All judges together, and each singly."""
    ruled = {name: rulings(cases, verdicts) for name, verdicts in judges.items()}
    together = compare(arms, [ruling for own in ruled.values() for ruling in own], units * len(judges))
    singly = {name: dict(together) if len(judges) == 1 else compare(arms, own, units) for name, own in ruled.items()}
    return {**together, "judges": singly}
