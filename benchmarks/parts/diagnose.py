"""A 30-line diagnosis over HTTP, against a search."""

from itertools import islice
from random import Random
from statistics import geometric_mean, median, quantiles

from benchmarks.data.logs import short_log
from benchmarks.data.queries import queries_by_kind
from benchmarks.peers.engine import gpukb
from benchmarks.report import by_size, duration, ratio
from benchmarks.workspace import Dataset, Workspace, read_once


def run(workspace: Workspace) -> None:
    by_size("Diagnosing 30 lines over HTTP", {dataset.size: _measure(dataset) for dataset in workspace.datasets()})


def _measure(dataset: Dataset) -> dict[str, str]:
    random, kinds = Random(5), queries_by_kind(dataset.library, dataset.rows())
    # Shipped cases lend real logs, and generated ones the signatures that grow with the store.
    sources = (dataset.library.cases, islice(dataset.cases(), 0, None, max(dataset.size // 500, 1)))
    cases = [case for source in sources for case in source if case["errors"] and 0 < case["log"].count("\n") < 30]
    searches: dict[str, list[float]] = {kind: [] for kind in kinds}
    diagnoses, unseen = [], iter(random.sample(cases, len(cases)))
    with dataset.store().serving() as client:
        read_once(dataset.store().folder)
        for queries in zip(*kinds.values(), strict=False):
            for kind, query in zip(kinds, queries, strict=True):
                searches[kind].append(gpukb(client).search(query).seconds)
            diagnoses += [
                client.send("/api/v1/diagnose/", {"log": short_log(random, case)}) for case in islice(unseen, 3)
            ]
    first, *times = (reply.seconds for reply in diagnoses)
    search = geometric_mean(map(median, searches.values()))
    return {
        "Diagnosis, median": duration(median(times)),
        "Search, geometric mean": duration(search),
        "Ratio": ratio(median(times) / search, most=5),
        "Diagnosis, 90th percentile": duration(quantiles(times, n=10)[-1]),
        "First diagnosis after a start": duration(first),
        "Logs that got a case": f"{sum(bool(reply.json()['matches']) for reply in diagnoses)} of {len(diagnoses)}",
    }
