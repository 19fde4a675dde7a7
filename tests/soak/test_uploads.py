import gzip
import http.client
import json
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from kb.web.gate import THREADS
from tests.soak.support import (
    LOG,
    bearer,
    begin_upload,
    case,
    client_of,
    eventually,
    found,
    peak_megabytes,
    processes_of,
)
from tests.support.installation import Installation

pytestmark = pytest.mark.soak

MB = 2**20
DIAGNOSE = "/api/v1/diagnose/"
CHATTER = b"step 1200 loss 0.3127 lr 0.0001 tokens per second 48211 of epoch\n" * (MB // 65)
STALLS = [
    b"Content-Length: 1000\r\n\r\nsome",
    b"Content-Length: 60000000\r\n\r\n",
    b"Content-Length: 9000000000\r\n\r\n",
    b"Transfer-Encoding: chunked\r\n\r\n4\r\nsome\r\n",
]


def test_stalled_uploads_starve_no_search(site):
    with site.serving("--workers", 1) as client:
        with ExitStack() as held:
            few = [held.enter_context(begin_upload(client, stall)) for stall in STALLS * 5]
            assert few[2].recv(12) == b"HTTP/1.1 413"
            assert client.post(DIAGNOSE, content=CHATTER * 3).status_code == 200
            for stall in STALLS * THREADS:
                held.enter_context(begin_upload(client, stall))

            def is_full():
                held.enter_context(begin_upload(client, STALLS[0]))  # In place of any that the last try kept out.
                return client.post(DIAGNOSE, content=LOG).status_code == 503

            eventually(is_full)
            assert found(client, "716")
        eventually(lambda: client.post(DIAGNOSE, content=LOG).status_code == 200)


def test_a_chunked_import_that_breaks_off_stores_nothing(site):
    token = site.add_user("editor", "editor")
    files = [("files", (f"{name}.json", json.dumps(case(name)))) for name in ("first", "second")]
    with site.serving(), client_of(site.url, token) as client:
        whole = client.build_request("POST", "/api/v1/import/", files=files)
        for body, status, stored in ((whole.read()[:-60], 400, []), (whole.read(), 200, ["first", "second"])):
            sent = client.post(whole.url, **typed(whole.headers["Content-Type"], iter([body])))
            assert (sent.status_code, found(client, "quokka")) == (status, stored)


def test_huge_uploads_starve_nothing(site):
    def upload(is_chunked):
        pieces = [CHATTER] * 60 + [LOG.encode()]
        with client_of(site.url) as uploader:
            return uploader.post(DIAGNOSE, content=iter(pieces) if is_chunked else b"".join(pieces))

    with site.serving("--workers", 1) as client, ThreadPoolExecutor(6) as pool:
        uploads = [pool.submit(upload, number % 2) for number in range(6)]
        while not all(one.done() for one in uploads):
            assert found(client, "716")
        answers = [one.result() for one in uploads]
        assert {answer.status_code for answer in answers} <= {200, 503}
        assert {answer.json()["errors"][0]["id"] for answer in answers if answer.is_success} == {"cuda:716"}
        assert max(map(peak_megabytes, processes_of(site))) < 1000


def test_large_logs_do_not_pile_up_in_a_worker(site):
    with site.serving("--workers", 1) as client:
        for _ in range(8):
            assert client.post(DIAGNOSE, content=CHATTER * 60).status_code == 200
        assert max(map(peak_megabytes, processes_of(site))) < 400


def typed(content_type, content):
    return {"content": content, "headers": {"Content-Type": content_type}}


def case_file(front_matter):
    return {"files": {"files": ("case.md", f"---\ntitle: t\n{front_matter}\n---\nIt stops.")}}


def excesses():
    """An address, what is sent to it, and the refusal's status and words."""
    form, cases = "application/x-www-form-urlencoded", "/api/v1/cases/"
    yield DIAGNOSE, {"content": CHATTER * 65}, 413, "gpukb diagnose"
    yield DIAGNOSE, {"content": CHATTER * 90}, 413, "gpukb diagnose"
    yield DIAGNOSE, {"content": iter([CHATTER] * 300)}, 413, "gpukb diagnose"
    yield DIAGNOSE, {"content": gzip.compress(CHATTER) * 2000}, 413, "gpukb diagnose"
    yield DIAGNOSE, typed("application/json", b'{"log": [' + b"[]," * 20 * MB + b"0]}"), 400, "too many"
    yield DIAGNOSE, typed("application/json", b'{"gpu": [' + b'"ab",' * 12 * MB + b'""]}'), 400, "too many"
    yield DIAGNOSE, typed(form, b"log=" + b"%20" * 12 * MB), 400, "is empty"
    yield DIAGNOSE, {"files": [("files", ("a.log", "x"))] * 2001}, 400, "MAX_NUMBER_FILES"
    yield "/diagnose/", typed(form, b"log=" + b"%20" * 20 * MB), 413, "4 MB"
    yield "/cases/new/", {"files": {"symptom": (None, b'"' * 60 * MB)}}, 413, "4 MB"
    yield f"{cases}?q={'a' * 1001}", None, 400, "1000"
    yield f"{cases}?page=501", None, 400, "10,000"
    yield f"{cases}?page_size=201", None, 400, "200"
    yield f"{cases}?{'gpu=T4&' * 51}", None, 400, "50"
    yield cases, {"json": case("long", "x" * 50_001)}, 400, "50000"
    yield cases, {"json": case("long") | {"signatures": ["x" * 301]}}, 400, "300"
    yield cases, {"json": case("knotty") | {"signatures": ["/a.{900}b.{900}/"]}}, 400, "too complex"
    yield "/api/v1/import/", case_file("errors: " + "[" * 400_000), 400, "nest"
    yield "/api/v1/import/", case_file("a: &a [x, x]\nb: [*a, *a]"), 400, "aliases"
    yield "/api/v1/import/", case_file("#" * MB), 400, "1,000,000"


def test_every_limit_refuses_under_a_memory_cap(site):
    token = site.add_user("editor", "editor")
    with site.serving("--workers", 1), client_of(site.url, token) as client:
        for process in processes_of(site):
            resource.prlimit(process, resource.RLIMIT_DATA, (1000 * MB, 1000 * MB))
        for address, sent, status, words in excesses():
            response = client.post(address, **sent) if sent else client.get(address)
            assert (response.status_code, words in response.text) == (status, True), (address, response.text[:500])
            assert max(map(peak_megabytes, processes_of(site))) < 700, address


def test_large_logs_are_read_in_every_encoding_and_refusals_reach_simple_clients(site):
    log = 'a "quoted" [path] C:\\\n' * 200_000 + LOG
    with site.serving() as client:
        for sent in (typed("application/json", json.dumps({"log": log})), {"data": {"log": log}}):
            assert client.post(DIAGNOSE, **sent).json()["errors"][0]["line"] == 200_001
        # This client reads nothing until it has sent everything.
        simple = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=120)
        simple.request("POST", DIAGNOSE, CHATTER * 100)
        assert simple.getresponse().status == 413


def test_the_anonymous_rate_spares_members(site):
    member = bearer(site.add_user("editor", "editor"))
    site.environment["GPUKB_ANONYMOUS_RATE"] = "2"
    with site.serving() as client:
        export = "/api/v1/export.jsonl?error=cuda:716"
        # Enough that a new minute's allowance cannot cover them.
        assert 429 in {client.get(export).status_code for _ in range(9)}
        assert client.get(export, headers=member).status_code == 200
        assert found(client, "716")


# A small process of its own starts the command, which would otherwise inherit the test run's peak.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)


@pytest.mark.parametrize(
    "megabyte",
    [CHATTER, b"x" * MB, CHATTER.replace(b"\n", b"\r"), LOG.encode() * (MB // len(LOG))],
    ids=["chatter", "one endless line", "a progress bar", "all errors"],
)
def test_the_command_diagnoses_any_size_in_250_mb(tmp_path, megabyte):
    site = Installation(tmp_path, command=(sys.executable, "-c", MEASURE, sys.executable, "-m", "kb"))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with site.start("diagnose", "--json", **pipes) as process:
        process.stdin.writelines([megabyte] * 400)
        out, err = process.communicate(f" {LOG}".encode(), timeout=300)
    assert json.loads(out)["errors"][0]["id"] == "cuda:716"
    assert int(err.split()[-1]) < 250 * 1024
