import gzip
import json
import shutil
from pathlib import Path

import pytest

from kb.cases.cleaning import texts_of
from tests.support.cases import CUOSD
from tests.support.installation import PASSWORD, Installation

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1"
TEAM_CASE = {
    "title": "=Fans rattle",
    "symptom": "- one\n- 'two'; \"three\" ✓",
    "updated": "2026-03-25T10:00:00Z",
    "environments": [{"cuda": "12.10", "software": {"nccl": ""}}],
}


def exported(site, *options):
    return {
        case["slug"]: case | {"revision": None}
        for case in map(json.loads, site.run("export", *options).stdout.splitlines())
    }


@pytest.fixture
def team_site(installation):
    (installation.folder / "case.json").write_text(json.dumps(TEAM_CASE))
    installation.run("import", "case.json")
    return installation


def test_export_import_export_gives_the_same_cases(team_site, tmp_path):
    original = exported(team_site)
    for suffix in ("jsonl", "json", "csv"):
        other = Installation(tmp_path / suffix)
        team_site.run("export", "--output", other.folder / f"all.{suffix}")
        assert other.run("import", f"all.{suffix}").stdout.startswith("1 created, 0 updated")
        assert exported(other) == original
    assert original.keys() - exported(team_site, "--public").keys() == {"fans-rattle"}


def test_a_backup_moves_a_team_to_sqlite_and_back(team_site, tmp_path):
    token, other, backup = team_site.add_user("editor", "editor"), Installation(tmp_path / "other"), tmp_path / "backup"
    with team_site.serving("--workers", 1) as client:
        client.headers["Authorization"] = f"Bearer {token}"
        client.post("/api/v1/drafts/", json={"case": TEAM_CASE})
        team_site.run("backup", backup)
        before = [
            client.get(f"/api/v1/{path}").json()
            for path in ("drafts/", "cases/fans-rattle/history/", "cases/?q=rattle")
        ]
        client.patch("/api/v1/cases/fans-rattle/", json={"title": "Changed later"})
        later_cursor = client.get("/api/v1/export.jsonl?q=later").headers["Gpukb-Cursor"]

        other.run("restore", backup)
        other.run("backup", backup)
        assert "--replace" in team_site.run("restore", backup, expect=2).stderr
        team_site.run("restore", backup, "--replace")

        assert [
            client.get(f"/api/v1/{path}").json()
            for path in ("drafts/", "cases/fans-rattle/history/", "cases/?q=rattle")
        ] == before
        assert client.get(f"/api/v1/changes/?since={later_cursor}").status_code == 410
        assert client.post("/api/v1/cases/", json=TEAM_CASE).status_code == 201
    team_site.add_user("newcomer", "reader")
    assert backup.stat().st_mode & 0o077 == 0


def test_a_damaged_or_newer_backup_leaves_the_store_as_it_was(team_site):
    backup, before = team_site.folder / "backup", exported(team_site)
    team_site.run("backup", backup)
    whole = backup.read_bytes()
    lines = gzip.decompress(whole).splitlines(keepends=True)
    for content, cause in [
        (whole[: len(whole) // 2], "damaged"),
        (whole[:-6] + b"\0" * 6, "damaged"),
        (gzip.compress(b"".join(lines[:-2] + lines[-1:]), 1), "damaged"),
        (b"Title,Symptom\n", "not a gpukb backup"),
        (gzip.compress(b'{"gpukb_backup": 2}\n'), "version 2 is newer"),
    ]:
        backup.write_bytes(content)
        assert cause in team_site.run("restore", backup, "--replace", expect=2).stderr
    assert exported(team_site) == before


@pytest.mark.parametrize("kept_as", ["store", "backup"])
def test_what_format_1_stored_still_opens_whole(installation, tmp_path, kept_as):
    site = installation
    if kept_as == "store":
        site = Installation(tmp_path / "sqlite")
        site.data.mkdir()
        with gzip.open(FORMAT_1 / "gpukb.sqlite3.gz") as packed, (site.data / "gpukb.sqlite3").open("wb") as store:
            shutil.copyfileobj(packed, store)
    else:
        site.run("restore", FORMAT_1 / "backup.jsonl.gz")
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    with site.serving("--workers", 1) as client:
        assert client.get("/api/v1/cases/").json()["count"] > 100
        assert "night shift" not in client.get(f"/api/v1/cases/{CUOSD}/").text
        for path, answer in expected["answers"].items():
            now = client.get(
                path, headers={"Authorization": f"Bearer {expected['token']}"}, follow_redirects=True
            ).json()
            # A later release may answer with more fields, but with nothing less.
            assert set(texts_of(answer)) <= set(texts_of(now))
        client.get("/accounts/login/")
        login = {"login": "editor", "password": PASSWORD, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
        assert client.post("/accounts/login/", data=login).status_code == 302


def test_a_command_leaves_everything_in_the_database_file(tmp_path):
    site = Installation(tmp_path)
    site.run("search", "memory")
    assert [path.name for path in site.data.glob("gpukb.sqlite3*")] == ["gpukb.sqlite3"]
