import gzip
import io
import json

from kb.logs.reader import read_logs

WRAPPINGS = {
    "crlf": lambda line: f"{line}\r",
    "colour": lambda line: " ".join(f"\x1b[1;31m{word}\x1b[0m" if word else "" for word in line.split(" ")),
    "progress": lambda line: f" 10%|#  | 1/10\r 20%|## | 2/10\r{line}",
    "rank": lambda line: f"[rank3]: {line}",
    "slurm": lambda line: f"12: {line}",
    "pod": lambda line: f"[pod/train-0/main] {line}",
    "compose": lambda line: f"train-1  | {line}",
    "ray": lambda line: f"(Worker pid=41) {line}",
    "cri": lambda line: f"2025-03-04T10:00:00.123456789Z stderr F {line}",
    "syslog": lambda line: f"Mar  4 10:00:00 node7 job[12]: first#012{line}",
    "docker": lambda line: json.dumps({"log": f"{line}\n", "stream": "stderr", "time": "2025-03-04T10:00:00Z"}),
}
ENCODINGS = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.encode("cp1252"),
    "stray bytes": lambda text: text.encode().replace(b"\n", b"\n\x00\x9c\xfe"),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
}


def read(log, signatures=(), **options):
    """Reads a text, bytes, or a dict of them by file name."""
    files = log if isinstance(log, dict) else {None: log}
    streams = [(name, io.BytesIO(data.encode() if isinstance(data, str) else data)) for name, data in files.items()]
    return read_logs(streams, lambda cues: signatures, **options)


def ids(report):
    return [error.id for error in report.errors]


def roles(report):
    return [(error.id, error.role) for error in report.errors]


def xid(number, time="Mar  4 10:00:00", device="17", rest="pid=7, name=job"):
    return f"{time} node7 kernel: NVRM: Xid (PCI:0000:{device}:00): {number}, {rest}\n"
