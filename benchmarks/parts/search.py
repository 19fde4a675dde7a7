"""Search over HTTP, against the peers."""

from contextlib import ExitStack
from random import Random
from statistics import geometric_mean, median

from benchmarks.data.queries import Query, queries_by_kind
from benchmarks.peers import datasette, meilisearch, postgres
from benchmarks.peers.engine import Answer, Engine, gpukb
from benchmarks.processes import NotInstalled
from benchmarks.report import duration, progress, ratio, table, verdict
from benchmarks.workspace import Dataset, Workspace, read_once

_PEERS = {"Datasette": datasette, "PostgreSQL": postgres, "Meilisearch": meilisearch}
# A peer sits out the rest of a kind once it has had this many queries and seconds.
_FEWEST_QUERIES, _SECONDS = 5, 15
_CLOSE = 0.2

Answers = dict[str, list[Answer]]


def run(workspace: Workspace) -> None:
    for dataset in workspace.datasets():
        _compare(dataset)


def _compare(dataset: Dataset) -> None:
    kinds = queries_by_kind(dataset.library, dataset.rows())
    engines, notes = {}, []
    with ExitStack() as stack:
        for name, peer in _PEERS.items():
            try:
                engines[name] = stack.enter_context(peer.start(dataset))
            except NotInstalled as missing:
                notes.append(f"{name} was not run: `{missing}` is not installed.")
        peers = list(engines)
        engines["gpukb"] = gpukb(stack.enter_context(dataset.store().serving()))
        progress(f"searching {dataset.size:,} cases")
        answers = {}
        for kind, queries in kinds.items():
            read_once(*(path for path in dataset.folder.iterdir() if path.suffix != ".jsonl"))
            answers[kind] = _interleaved(engines, queries)

    ours = [_median(found["gpukb"]) for found in answers.values()]
    columns = [
        [*answers, "**Geometric mean**"],
        [*(f"{median(one.total for one in found['gpukb']):,.0f}" for found in answers.values()), ""],
        [*map(duration, [*ours, geometric_mean(ours)])],
        *(_column(name, list(answers.values()), dataset.size) for name in peers),
    ]
    notes += [_agreement(engines[name].version, name, answers) for name in peers]
    headings = ["Query", "Median hits", "gpukb", *peers]
    table(f"Search, {dataset.size:,} cases", headings, zip(*columns, strict=True), *notes)


def _interleaved(engines: dict[str, Engine], queries: list[Query]) -> Answers:
    """Each query goes to every engine in a random order, so that the machine's noise falls on all alike."""
    answers: Answers = {name: [] for name in engines}
    random = Random(4)
    for engine in engines.values():
        engine.search(queries[0])
    for query in queries[1:]:
        for name in random.sample(list(engines), len(engines)):
            had = answers[name]
            if name == "gpukb" or len(had) < _FEWEST_QUERIES or sum(one.seconds for one in had) < _SECONDS:
                had.append(engines[name].search(query))
    return answers


def _median(answers: list[Answer]) -> float:
    return median(one.seconds for one in answers)


def _column(peer: str, kinds: list[Answers], size: int) -> list[str]:
    each, mean = (0, 2) if peer == "Meilisearch" else (2, 10) if size >= 100_000 else (0, 0)
    times = [_median(found[peer]) for found in kinds]
    # Against gpukb's times for the very queries that the peer answered.
    ratios = [_median(found[peer]) / _median(found["gpukb"][: len(found[peer])]) for found in kinds]
    cells = [(*pair, each) for pair in zip(times, ratios, strict=True)]
    cells.append((geometric_mean(times), geometric_mean(ratios), mean))
    return [f"{duration(seconds)}, {ratio(factor, least=least)}" for seconds, factor, least in cells]


def _agreement(version: str, peer: str, answers: dict[str, Answers]) -> str:
    gaps = {
        kind: median(
            abs(theirs.total - ours.total) / max(theirs.total, ours.total, 1)
            for theirs, ours in zip(found[peer], found["gpukb"], strict=False)
        )
        for kind, found in answers.items()
    }
    worst = max(gaps, key=gaps.__getitem__)
    return (
        f"{version}: {sum(len(found[peer]) for found in answers.values())} queries. Its totals differ most from"
        f" gpukb's for “{worst}”, by a median of {gaps[worst]:.0%} {verdict(gaps[worst] <= _CLOSE, f'≤ {_CLOSE:.0%}')}."
    )
