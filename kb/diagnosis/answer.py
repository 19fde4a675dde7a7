"""A log in; the verdict, whose fault it is, and the cases that explain it out."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from datetime import datetime
from functools import lru_cache, partial
from typing import Any, BinaryIO

from kb.accounts.actors import Audience
from kb.cases.reads import documents_of
from kb.catalog.errors import get_error
from kb.diagnosis.clues import Clues
from kb.diagnosis.compatibility import compatibility_findings
from kb.diagnosis.corrections import COLLECT_COMMAND, overlaid
from kb.diagnosis.ranking import rank_cases
from kb.diagnosis.reading import what_was_read
from kb.diagnosis.responsibility import gpu_damage, responsibility
from kb.diagnosis.scored import Scored
from kb.logs.reader import read_logs
from kb.logs.report import Environment, Finding, Report
from kb.logs.scanner import Cues
from kb.search.bitmaps import Bitmaps
from kb.search.index import with_view
from kb.search.signatures import cases_by_signature

Json = dict[str, Any]
Logs = Iterable[tuple[str | None, BinaryIO]]

MAX_SERVER_LOG_BYTES = 64 * 2**20
_MOST_MATCHES, _MOST_LOOSE_MATCHES = 5, 3
# A case further than this behind the best one is no longer a candidate.
_IN_CONTENTION = 6.0
_CLEAR_LEAD = 2.0
_MATCH_FIELDS = ("slug", "title", "summary", "root_cause", "fix", "check", "action", "evidence", "status", "sources")
_WHAT_TO_COLLECT = [
    "Paste the output from its start: the first error matters more than the last.",
    "Add the kernel's view of the same minutes: `sudo dmesg -T | grep -iE 'nvrm|xid|amdgpu'`.",
    f"Add the GPU and versions: `{COLLECT_COMMAND}`.",
    "Run the job again with `CUDA_LAUNCH_BLOCKING=1` and, on several GPUs, `NCCL_DEBUG=INFO`.",
]


def signatures_for(audience: Audience, cues: Cues = None) -> frozenset[str]:
    if cues is None:
        return with_view(audience, lambda view: _all_signatures(view.bitmaps))
    return with_view(audience, lambda view: frozenset(cases_by_signature(view.bitmaps.shelf, view.bitmaps.live, cues)))


@lru_cache(maxsize=2)  # one for each audience
def _all_signatures(bitmaps: Bitmaps) -> frozenset[str]:
    return frozenset(cases_by_signature(bitmaps.shelf, bitmaps.live))


def diagnose(
    audience: Audience,
    logs: Logs,
    *,
    corrections: Environment | None = None,
    since: datetime | None = None,
    max_bytes: int | None = MAX_SERVER_LOG_BYTES,
    progress: Callable[[int], None] | None = None,
) -> Json:
    report = read_logs(logs, partial(signatures_for, audience), since=since, max_bytes=max_bytes, progress=progress)
    report = replace(report, environment=overlaid(report.environment, corrections or Environment()))
    findings = [*report.findings, *compatibility_findings(report)]
    ranked = []
    if report.signatures or _shows_failure(report):
        ranked = with_view(audience, lambda view: rank_cases(view, Clues(report, findings, view)))
    matches = [one for one in ranked[:_MOST_MATCHES] if one.score > ranked[0].score - _IN_CONTENTION]
    fitting = [one for one in matches if one.fits]
    verdict = _verdict(report, fitting)
    matches = fitting or (matches[:_MOST_LOOSE_MATCHES] if verdict == "unknown" else [])
    lead = next((error for error in map(get_error, (entry.id for entry in report.errors)) if error), {})
    action, fault = responsibility(verdict, [one.case["action"] for one in fitting], lead, report)
    cases = {case["revision"]: case for case in documents_of(one.case["revision"] for one in matches)}
    # A restore can take a revision away between the two reads.
    shown = [replace(one, case=case) for one in matches if (case := cases.get(one.case["revision"]))]
    return {
        "verdict": verdict,
        "action": action,
        "fault": fault,
        "environment": asdict(report.environment),
        "findings": [asdict(finding) for finding in (*findings, *_version_findings(shown if fitting else []))],
        "matches": [{name: one.case[name] for name in _MATCH_FIELDS} | {"reasons": one.reasons} for one in shown],
        "next_steps": _next_steps(verdict, lead),
        **what_was_read(report),
    }


def _shows_failure(report: Report) -> bool:
    return bool(report.errors or report.failure_lines or any(finding.action for finding in report.findings))


def _verdict(report: Report, matches: list[Scored]) -> str:
    if not matches:
        return "unknown" if _shows_failure(report) else "clean"
    best = matches[0]
    leads = len(matches) == 1 or best.score - matches[1].score >= _CLEAR_LEAD
    out_of_range = any(found.status in ("fixed", "predates") for found in best.standings.values())
    # The rank that reports a timeout is usually its victim, and so is a job on a broken GPU.
    is_victim = report.watchdog_only or (best.case["action"] == "fix_job" and gpu_damage(report))
    return "match" if best.particular and leads and not out_of_range and not is_victim else "candidates"


def _next_steps(verdict: str, lead: Json) -> list[str]:
    checks: list[str] = lead.get("checks", [])  # The catalogue lists the cheapest first.
    return [] if verdict == "match" else checks[:1] if verdict == "candidates" else checks or _WHAT_TO_COLLECT


def _version_findings(matches: list[Scored]) -> list[Finding]:
    return [
        Finding("fixed_in_later_version", f"You run {in_use}; {found.reason} (“{one.case['title']}”).")
        for one in matches[:1]
        for in_use, found in one.standings.items()
        if found.status in ("affected", "not_known_fixed") and found.reason.startswith("fixed in")
    ]
