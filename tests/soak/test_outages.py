import resource
import shutil
import time
from contextlib import contextmanager

import pytest

from tests.soak.support import bearer, case, client_of, eventually, found, log_in, post_form, processes_of
from tests.support.installation import Installation, scratch_database

pytestmark = pytest.mark.soak

TYPED = {"title": "Fans rattle", "symptom": "An hour of careful typing", "visibility": "public", "do": "publish"}


def assert_unavailable(response, cause):
    assert response.status_code == 503
    assert cause in response.text


def assert_typing_survives(browser, cause):
    response = post_form(browser, "/cases/new/", TYPED)
    assert_unavailable(response, cause)
    assert TYPED["symptom"] in response.text
    assert 'value="publish"' in response.text


def overwrite(path):
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))


DAMAGE = [
    ("*.term", overwrite),
    ("*.idx", overwrite),
    ("*.idx", lambda path: path.write_bytes(b"")),
    ("*.pos", lambda path: path.unlink()),
    ("records-card", overwrite),
    ("*.places", lambda path: path.write_bytes(b"")),
    ("*.zip", overwrite),
    ("meta.json", lambda path: path.unlink()),
    ("manifest.json", overwrite),
    ("public", shutil.rmtree),
]


def test_a_running_server_recovers_from_a_damaged_index(site):
    editor, written = bearer(site.add_user("editor", "editor")), []
    with site.serving("--workers", 1) as client:
        expected = found(client, "misaligned")
        assert expected
        for number, (pattern, damage) in enumerate(DAMAGE):
            paths = list((site.data / "index").rglob(pattern))
            assert paths
            for path in paths:
                damage(path)
            time.sleep(1.1)  # The server looks at its files once a second.
            assert found(client, "misaligned") == expected
            written.append(f"after-{number}")
            client.post("/api/v1/cases/", json=case(written[-1]), headers=editor).raise_for_status()
            assert (found(client, "quokka"), found(client, "misaligned")) == (written, expected)


@contextmanager
def disk_full(site):
    """A file-size limit of nothing fails every write as a full disk does, and needs no right to mount one."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    processes = processes_of(site)
    for process in processes:
        resource.prlimit(process, resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        for process in processes:
            resource.prlimit(process, resource.RLIMIT_FSIZE, usual)


def test_a_full_disk_is_named_and_loses_nothing(site):
    editor = bearer(site.add_user("editor", "editor"))
    with site.serving("--workers", 1) as client, client_of(site.url) as browser:
        log_in(browser, "editor")
        client.post("/api/v1/cases/", json=case("before"), headers=editor).raise_for_status()
        with disk_full(site):
            searched = client.get("/api/v1/cases/?q=quokka")
            assert_unavailable(searched, "search index is unavailable: its disk")
            assert str(site.data) not in searched.text
            assert client.get("/api/v1/cases/before/").status_code == 200
            if "DATABASE_URL" not in site.environment:
                assert_unavailable(client.post("/api/v1/cases/", json=case("refused"), headers=editor), "its disk")
                assert_typing_survives(browser, "its disk")
        client.post("/api/v1/cases/", json=case("after"), headers=editor).raise_for_status()
        assert found(client, "quokka") == ["after", "before"]


def test_the_site_outlives_a_crash_of_postgresql(postgres, tmp_path):
    with scratch_database(postgres.url) as url:
        site = Installation(tmp_path, url)
        editor = bearer(site.add_user("editor", "editor"))
        with site.serving("--workers", 1) as client, client_of(site.url) as browser:
            log_in(browser, "editor")
            client.post("/api/v1/cases/", json=case("before"), headers=editor).raise_for_status()
        # A new worker, which has served no page before the crash.
        with site.serving("--workers", 1) as client, client_of(site.url, cookies=browser.cookies) as browser:
            postgres.crash()
            try:
                assert_typing_survives(browser, "cannot be reached")
                for address in ("/healthz", "/cases/"):
                    assert_unavailable(client.get(address), "cannot be reached")
            finally:
                postgres.start()
            eventually(lambda: client.get("/healthz").is_success)
            assert found(client, "quokka") == ["before"]
            assert post_form(browser, "/cases/new/", TYPED).status_code == 302
