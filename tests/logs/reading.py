import io

from kb.logs.reader import read_logs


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
