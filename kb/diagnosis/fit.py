"""How well the user's hardware, software and versions fit a case."""

from kb.catalog.gpus import all_gpus
from kb.catalog.ranges import standing
from kb.catalog.versions import series_of
from kb.diagnosis.clues import Clues
from kb.diagnosis.scored import Scored
from kb.search.keys import failing_environments, vendor_of
from kb.search.text import is_named

# Where a mistake in a program was seen is chance. For these causes it is a clue.
_DEPENDS_ON_ENVIRONMENT = ("version_mismatch", "library_defect", "driver_or_firmware")


def score_fit(scored: Scored, clues: Clues) -> None:
    user = clues.report.environment
    if user.gpus or user.driver or user.cuda:
        _score_hardware(scored, clues)
    _score_software(scored, clues)
    _score_versions(scored, clues)


def _score_hardware(scored: Scored, clues: Clues) -> None:
    user, failing = clues.report.environment, failing_environments(scored.case)
    weight = 1.0 if scored.case["cause"] in _DEPENDS_ON_ENVIRONMENT and scored.case["evidence"] != "reproduced" else 0.1
    gpus = [all_gpus()[name] for name in user.gpus if name in all_gpus()]
    vendors = set(filter(None, map(vendor_of, failing)))
    architectures = {all_gpus().get(one.get("gpu", ""), {}).get("architecture") for one in failing}
    if gpus and vendors and vendors.isdisjoint(gpu["vendor"] for gpu in gpus):
        scored.add(-4.0 * max(weight, 0.5), f"It was seen only on {' and '.join(sorted(vendors))} GPUs.")
    elif same := [name for name in user.gpus if any(one.get("gpu") == name for one in failing)]:
        scored.add(1.5 * weight, f"It also failed on the {same[0]}.")
    elif fine := [name for name in user.gpus if any(one.get("gpu") == name for one in scored.case["environments"])]:
        scored.add(-1.5, f"It did not fail on the {fine[0]}.")
    elif alike := [gpu["architecture"] for gpu in gpus if gpu["architecture"] in architectures]:
        scored.add(0.7 * weight, f"It also failed on another {alike[0]} GPU.")
    for field, depth, label in (("driver", 1, "on driver branch"), ("cuda", 2, "with CUDA")):
        series = series_of(getattr(user, field) or "", depth)
        if series and any(series_of(one.get(field, ""), depth) == series for one in failing):
            scored.add(0.8 * weight, f"It also failed {label} {series}.")


def _score_software(scored: Scored, clues: Clues) -> None:
    in_use = [name for name in scored.case["software"] if is_named(name, clues.software_words)]
    # A case whose title names a package or a system is about that one.
    about = scored.case["software_in_title"]
    if specific := [name for name in about if name in in_use]:
        scored.add(1.5, f"The log also involves {specific[0]}.")
    elif about:
        scored.add(-1.5)
    elif in_use:
        scored.add(0.7)


def _score_versions(scored: Scored, clues: Clues) -> None:
    user, ranges = clues.report.environment, scored.case["versions"]
    in_use = user.software | {"driver": user.driver or "", "cuda": user.cuda or ""}
    for software in dict.fromkeys(entry["software"] for entry in ranges):
        if (version := in_use.get(software)) and (found := standing(software, version, ranges)):
            scored.standings[f"{software} {version}"] = found
            points = {"affected": 1.5, "not_known_fixed": 0.0, "fixed": -7.0, "predates": -5.0}[found.status]
            aside = "Already fixed in your version. " if found.status == "fixed" else ""
            scored.add(points, f"{aside}You run {software} {version}; {found.reason}.")
    limited_to = {name for entry in ranges for name in entry.get("architectures", ())}
    architectures = {all_gpus()[name]["architecture"] for name in user.gpus if name in all_gpus()}
    if limited_to and architectures and limited_to.isdisjoint(architectures):
        scored.add(-3.0, f"It is known only on {', '.join(sorted(limited_to))}.")
