"""The fixed choices of the case format, with the words that readers see."""

FORMAT_VERSION = 1

ACTIONS = {
    "fix_job": "Fix the job",
    "fix_host": "Fix the host",
    "retry": "Retry",
    "reset_gpu": "Reset the GPU",
    "drain_node": "Drain the node",
    "unknown": "Action unknown",
}
EVIDENCE = {
    "reproduced": "Reproduced",
    "confirmed": "Confirmed",
    "suspected": "Suspected",
    "unknown": "Unknown",
}
EVIDENCE_MEANING = {
    "reproduced": "We ran both the failure and the fix.",
    "confirmed": "The source shows that the fix worked or that the cause was established.",
    "suspected": "The source offers this cause, but nobody there confirmed it.",
    "unknown": "No cause has been established.",
}
STATUSES = {"fixed": "Fixed", "workaround": "Workaround", "open": "Open"}
KINDS = {
    "crash": "Crash",
    "hang": "Hang",
    "wrong_result": "Wrong result",
    "slowdown": "Slowdown",
    "start_up": "Start-up",
    "build": "Build",
}
CAUSES = {
    "memory_access": "Memory access",
    "synchronisation": "Synchronisation",
    "launch_configuration": "Launch configuration",
    "memory_exhaustion": "Memory exhaustion",
    "numerical": "Numerical",
    "version_mismatch": "Version or architecture mismatch",
    "library_defect": "Library defect",
    "driver_or_firmware": "Driver or firmware",
    "container_or_scheduler": "Container or scheduler",
    "configuration": "Configuration",
    "network": "Network",
    "interconnect": "Interconnect",
    "gpu_hardware": "GPU hardware",
    "power_or_thermal": "Power or thermal",
    "host": "Host",
    "unknown": "Unknown",
}
LIKELIHOODS = {"usual": "A usual cause", "rare": "A rare cause"}
OUTCOMES = {"fails": "Fails", "works": "Works"}
VERDICTS = {"ruled_out": "Ruled out", "suspected": "Suspected", "confirmed": "Confirmed"}
VISIBILITIES = {"internal": "Internal", "public": "Public"}

# In the order that a case file holds them.
SECTIONS = {"symptom": "Symptom", "log": "Log", "root_cause": "Root cause", "check": "Check", "fix": "Fix"}


def choice_spelled(text: str, choices: dict[str, str]) -> str | None:
    """The choice that `text` names by value or by label, in any letter case."""
    if text in choices:
        return text
    wanted = _letters(text)
    return next((value for value, label in choices.items() if wanted in (_letters(value), _letters(label))), None)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower())).replace("iz", "is")


def one_of(choices: dict[str, str], text: str) -> str:
    if choice := choice_spelled(text, choices):
        return choice
    raise ValueError(f"{text!r} is not one of {', '.join(choices)}")
