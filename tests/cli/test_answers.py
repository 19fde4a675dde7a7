import json
import socket

import pytest
from click.testing import CliRunner

from kb.cli import diagnosis
from tests.support.cases import CUOSD
from tests.support.installation import Installation

XID_79 = "NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus."
OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."


@pytest.mark.parametrize(
    ("arguments", "address"),
    [
        (["search", "716", "-onnx", "--gpu", "T4"], "cases/?q=716+-onnx&gpu=T4"),
        (["show", CUOSD], f"cases/{CUOSD}/"),
        (["explain", "Xid", "79"], "errors/xid:79/"),
    ],
)
def test_json_is_what_the_api_returns(live, arguments, address):
    headers = {"Authorization": f"Bearer {live.tokens['editor']}"}
    assert (
        json.loads(live.run(*arguments, "--json").stdout)
        == live.client.get(f"/api/v1/{address}", headers=headers).json()
    )


def test_answers_in_words(live):
    assert f"gpukb show {CUOSD}" in live.run("search", "716", "--gpu", "T4").stdout
    assert "cudaStreamSynchronize" in live.run("show", CUOSD).stdout
    assert "not failure rates" in live.run("explain", "716").stdout
    assert "can also mean" in live.run("explain", "13").stderr


@pytest.mark.parametrize(("log", "code"), [("All done.", 0), (OUT_OF_MEMORY, 10), (XID_79, 20)])
def test_exit_codes_tell_whose_fault(live, log, code):
    answer = json.loads(live.run("diagnose", "--json", stdin=log, expect=code).stdout)
    assert answer["errors"] == live.client.post("/api/v1/diagnose/", content=log).json()["errors"]


@pytest.mark.parametrize("command", ["search", "export"])
def test_a_lone_h_asks_for_help(live, command):
    assert live.run(command, "-h").stdout.startswith("Usage:")


def test_a_correction_that_is_not_utf8_is_taken(live):
    answer = json.loads(live.run("diagnose", "--json", "--os", "Ub\udcffntu", stdin=XID_79, expect=20).stdout)
    assert answer["environment"]["os"] == "Ub?ntu"


@pytest.mark.parametrize(
    "arguments",
    [
        ["diagnose", "absent.log"],
        ["diagnose", "--since", "soon"],
        ["show", "absent"],
        ["search", "--cause", "elves"],
        ["explain", "zzz"],
        ["search", "--gpus", "T4"],
    ],
)
def test_misuse_exits_with_2_and_a_message(live, arguments):
    assert live.run(*arguments, expect=2).stderr


def test_a_folder_is_one_incident_and_its_text_stays_text(live, tmp_path):
    (tmp_path / "rank0.log").write_text("step 1\n")
    (tmp_path / "rank1\x1b[2J.log").write_text(f"\x1b]0;title\x07\x9b2J{OUT_OF_MEMORY}\n")
    for style in ([], ["--markdown"]):
        printed = live.run("diagnose", tmp_path, *style, expect=10).stdout
        assert "rank1" in printed
        assert not {"\x1b", "\x07", "\x9b"} & set(printed)


def test_a_node_asks_the_teams_server_with_its_token(live, tmp_path):
    case = {
        "title": "Rack 9 brownout",
        "symptom": "S",
        "log": "pdu nine browned out",
        "signatures": ["pdu nine browned out"],
        "action": "drain_node",
    }
    live.client.post(
        "/api/v1/cases/", json=case, headers={"Authorization": f"Bearer {live.tokens['editor']}"}
    ).raise_for_status()
    node, log = Installation(tmp_path), "noise\n" * 100 + "10.1.2.3: PDU nine browned out\n"
    remote = ["--server", live.url, "--token", live.tokens["contributor"]]
    assert "Rack 9 brownout" in node.run("diagnose", *remote, stdin=log, expect=20).stdout
    assert (
        "Rack 9" in node.run("search", "brownout", *remote).stdout + node.run("show", "rack-9-brownout", *remote).stdout
    )
    assert "Nothing recognised" in node.run("diagnose", *remote[:2], stdin=log).stdout
    assert "401" in node.run("search", *remote[:3], "wrong", expect=2).stderr
    assert not node.data.exists()


def test_only_redacted_key_lines_leave_the_node(monkeypatch):
    sent = []
    reply = {"results": [], "findings": [], "fault": None}
    monkeypatch.setattr(diagnosis, "ask", lambda *_, body=None: sent.append(body) or reply)
    CliRunner().invoke(
        diagnosis.diagnose,
        ["--server", "unused", "--json"],
        f"private prompt\n10.1.2.3 {OUT_OF_MEMORY}\nprivate result\n",
    )
    assert sent[-1]["log"] == f"<ip-1> {OUT_OF_MEMORY}"


def test_a_read_loads_none_of_the_web_stack(live):
    live.run("search", "716")
    traced = Installation(live.folder, live.environment.get("DATABASE_URL"), PYTHONPROFILEIMPORTTIME="1")
    for arguments in (["search", "716"], ["explain", "716"], ["diagnose"]):
        loaded = {line.rpartition("|")[2].strip() for line in traced.run(*arguments).stderr.splitlines()}
        assert "kb.cases.reads" in loaded
        assert not loaded & {"kb.urls", "rest_framework", "httpx", "allauth", "pydantic", "numpy"}


def test_reproduce_runs_only_shipped_programs(live):
    assert "never run" in live.run("reproduce", "rack-9-brownout", expect=2).stderr


def test_a_taken_port_or_an_unwritable_folder_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        [line] = Installation(tmp_path).run("serve", "--port", taken.getsockname()[1], expect=1).stderr.splitlines()
    assert "--port" in line
    (tmp_path / "file").touch()
    [line] = (
        Installation(tmp_path, GPUKB_DATA_DIR=str(tmp_path / "file" / "data"))
        .run("search", expect=1)
        .stderr.splitlines()
    )
    assert "GPUKB_DATA_DIR" in line
