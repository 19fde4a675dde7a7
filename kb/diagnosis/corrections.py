"""What the user adds to, or corrects in, the environment that a log shows."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from kb.catalog.gpus import gpu_named
from kb.catalog.versions import driver_version, packages_in, version_key
from kb.faults import Fault, InvalidInput
from kb.logs.report import Environment

CORRECTIONS = ("gpu", "driver", "cuda", "os", "software")
COLLECT_COMMAND = "nvidia-smi; nvcc --version; python3 -m torch.utils.collect_env"


def corrected_environment(given: Mapping[str, Iterable[str]]) -> Environment:
    """Values may repeat or be separated by commas; software is `name:version`."""
    typed = {name: ",".join(given.get(name, ())).encode(errors="replace").decode() for name in CORRECTIONS}
    values = {name: [part.strip()[:200] for part in text.split(",") if part.strip()] for name, text in typed.items()}
    faults = [Fault("gpu", f"{name!r} is not in the GPU table") for name in values["gpu"] if not gpu_named(name)]
    for name in ("driver", "cuda"):
        faults += [Fault(name, f"{text!r} is not a version number") for text in values[name] if not version_key(text)]
    if faults:
        raise InvalidInput(*faults)
    return Environment(
        gpus=[gpu["name"] for gpu in map(gpu_named, values["gpu"]) if gpu],
        driver=next(map(driver_version, values["driver"]), None),
        cuda=next(iter(values["cuda"]), None),
        os=next(iter(values["os"]), None),
        software=packages_in(",".join(values["software"])),
    )


def overlaid(read: Environment, given: Environment) -> Environment:
    return Environment(
        gpus=given.gpus or read.gpus,
        driver=given.driver or read.driver,
        cuda=given.cuda or read.cuda,
        driver_cuda=read.driver_cuda if given.driver in (None, read.driver) else None,
        os=given.os or read.os,
        software=read.software | given.software,
    )


def parse_since(text: str) -> datetime | None:
    """A date and time on the log's own clock, or an age such as `90m`, `2h` or `3d`."""
    if age := re.fullmatch(r"(\d{1,5}) ?(m|min(?:ute)?s?|h|hours?|d|days?)(?: ago)?", text.strip().lower()):
        return datetime.now() - timedelta(minutes=int(age[1]) * {"m": 1, "h": 60, "d": 1440}[age[2][0]])
    try:
        moment = datetime.fromisoformat(text.strip()) if text.strip() else None
        if moment and not 1970 < moment.year < 9999:
            raise ValueError
        return moment
    except ValueError:
        raise InvalidInput(Fault("since", "must be a time such as 2026-03-25T14:00, or an age in m, h or d")) from None
