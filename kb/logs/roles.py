"""Tells the first fault of an incident from its echoes."""

from collections import defaultdict
from dataclasses import replace

from kb.logs.incidents import Fault, Incident, Standing

_LIBRARIES_ON_CUDA = ("cublas:", "cudnn:", "cufft:", "cusolver:", "cusparse:", "curand:", "rocblas:", "miopen:")
_PROCESS_LOST = {
    f"{family}:{number}" for family in ("cuda", "hip") for number in (214, 226, 700, 702, 710, *range(714, 720))
}


def ranked_faults(incident: Incident) -> list[tuple[Fault, bool]]:
    """Each fault with whether it is a first one, the first of all leading."""
    faults = _folded(list(incident.faults.values()))
    if not faults:
        return []
    # Clocks order faults across files and ranks, but only where every fault has one of the same kind.
    clocks = {fault.earliest and (fault.earliest.moment is None, fault.earliest.has_year) for fault in faults}
    timed = len(clocks) == 1
    # A kernel's fault surfaces late, often after a library call has already failed because of it.
    process_lost = any(fault.id in _PROCESS_LOST for fault in faults)

    def precedence(fault: Fault) -> tuple[int, bool, float, int]:
        is_victim = process_lost and fault.id.startswith(_LIBRARIES_ON_CUDA)
        standing = max(fault.standing, Standing.WRAPPER) if is_victim else fault.standing
        seconds = fault.earliest.seconds if timed and fault.earliest else 0
        return standing, not fault.id.startswith(("xid:", "sxid:")), seconds, fault.first.order

    faults.sort(key=precedence)
    leader = faults[0]
    if _follows_uncoded_failure(leader, incident):
        return [(fault, False) for fault in faults]
    # The same fault elsewhere is no echo; nor is the job's own error, where the kernel log leads.
    own_error = next((fault for fault in faults if not fault.id.startswith(("xid:", "sxid:"))), leader)
    first_ids = {leader.id, own_error.id if own_error.standing == Standing.FAULT else leader.id}
    first_on_device = {fault.place: fault for fault in reversed(faults) if fault.id.startswith("xid:")}

    def is_first(fault: Fault) -> bool:
        return fault.id in first_ids or (first_on_device.get(fault.place) is fault and fault.standing == Standing.FAULT)

    return sorted(((fault, is_first(fault)) for fault in faults), key=lambda pair: not pair[1])


def _follows_uncoded_failure(leader: Fault, incident: Incident) -> bool:
    """An abort after a watchdog's timeout, say, is only how the process ended."""
    if leader.standing == Standing.ENDING:
        return bool(incident.failures)
    return leader.standing == Standing.CONSEQUENCE and incident.watchdog is not None


def _folded(faults: list[Fault]) -> list[Fault]:
    """Rows that say less about their origin count towards the fault that says more."""
    kept: list[Fault] = []
    by_id: dict[str, list[Fault]] = defaultdict(list)
    for fault in sorted(faults, key=lambda fault: (fault.place.count(None), fault.first.order)):
        fuller = next((other for other in by_id[fault.id] if _covers(other, fault)), None)
        if fuller is None:
            kept.append(replace(fault))
            by_id[fault.id].append(kept[-1])
            continue
        fuller.repeat(fault.count, [fault.earliest, fault.latest])
        if (fault.standing, fault.first.order) < (fuller.standing, fuller.first.order):
            fuller.first, fuller.standing = fault.first, fault.standing
    return kept


def _covers(fuller: Fault, fault: Fault) -> bool:
    return all(part in (None, known) for part, known in zip(fault.place, fuller.place, strict=True))
