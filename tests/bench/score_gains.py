"""Sets each fix that `tune` timed, kept or dropped, against the range that was estimated for it.

    score_gains.py PLAN.json...      each from `hotloop tune --format json`
"""

import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Score(NamedTuple):
    step: dict
    share: float
    low: float
    high: float
    measured: float

    def is_inside(self) -> bool:
        return self.low <= round(self.measured, 2) <= self.high


def estimates(document: dict, step: dict) -> Iterator[tuple[float, dict]]:
    """The share and range of each loop that the step is a fix for."""
    for loop in document["loops"]:
        if loop["file"] == step["file"] and step["line"] in (None, loop["line"]):
            gains = [trial["gain"] for trial in loop.get("trials", []) if is_same(trial, step)]
            if gains and gains[0]:
                yield loop["detail"]["own"]["share"] + loop["detail"]["kernel"]["share"], gains[0]


def is_same(trial: dict, step: dict) -> bool:
    return (trial["id"], trial["text"]) == (step["id"], step["text"])


def together(speedups: list[float]) -> float:
    return round(1 / max(1 - sum(1 - 1 / speedup for speedup in speedups), 0.001), 2)


def is_confounded(step: dict, steps: list[dict], loops_seconds: float) -> bool:
    """Flags are timed by their whole file, on top of the other steps that gained in it."""
    return bool(set(step["flags"]) - {"-fopenmp-simd"}) and (
        2 * loops_seconds < step["seconds_before"]
        or any(
            other is not step
            and other["file"] == step["file"]
            and other["seconds_before"] > 1.03 * other["seconds_after"]
            for other in steps
        )
    )


def score(document: dict) -> Iterator[Score | str]:
    """A score for each timed step, or why it has none."""
    tuning = document["tuning"]
    steps = (document["plan"] or {}).get("steps", []) + tuning["dropped"]
    steps = [step for step in steps if step["seconds_before"]]
    for step in steps:
        found = list(estimates(document, step))
        share = sum(share for share, _ in found)
        if is_confounded(step, steps, share * tuning["seconds"]):
            yield "flags timed with other code or other fixes"
        elif not found:
            yield "no estimate"
        else:
            low, high = (together([gain[end] for _, gain in found]) for end in ("low", "high"))
            saved = (step["seconds_before"] - step["seconds_after"]) / tuning["seconds"]
            yield Score(step, share, low, high, 1 / max(1 - saved, 0.001))


def summarize(title: str, scores: list[Score]) -> None:
    if scores:
        inside = sum(map(Score.is_inside, scores))
        width = statistics.median(one.high / one.low for one in scores)
        print(f"{title}: {inside} of {len(scores)} inside; the median range is {width:.2f}x wide")


def main() -> None:
    results = [one for path in sys.argv[1:] for one in score(json.loads(Path(path).read_text()))]
    scores = [one for one in results if isinstance(one, Score)]
    for one in scores:
        print(
            f"{'in ' if one.is_inside() else 'OUT'} {one.measured:5.2f} "
            f"{one.low:5.2f} to {one.high:5.2f} {one.share:4.0%} "
            f"{one.step['file']}:{one.step['line'] or ''} {one.step['id']}"
        )
    summarize("all", scores)
    summarize("loops with a tenth of the time", [one for one in scores if one.share >= 0.1])
    for reason in sorted({one for one in results if isinstance(one, str)}):
        print(f"left out, {reason}: {results.count(reason)}")


if __name__ == "__main__":
    main()
