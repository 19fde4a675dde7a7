import shutil
from uuid import UUID

import pytest

from kb.accounts.actors import COMMAND_LINE
from kb.cases.cleaning import Submission
from kb.cases.writes import save_case
from kb.diagnosis.answer import signatures_for
from kb.search import index
from tests.support.cases import CUOSD, ONNX, add_case, found, search


@pytest.fixture
def restart():
    return index._views.clear


def test_the_next_search_sees_an_edit(db):
    case = add_case("Fans rattle", environments=[{"gpu": "T4"}])
    assert found("rattle", gpu="T4") == {"fans-rattle"}
    edited = case | {"title": "Fans whistle", "environments": [{"gpu": "A10"}]}
    save_case(COMMAND_LINE, Submission.of(edited), UUID(case["id"]), case["revision"])
    assert (found("whistle", gpu="A10"), found(gpu="T4")) == ({"fans-rattle"}, set())


def test_a_new_process_catches_its_bitmaps_up(founding, restart):
    found()
    add_case("Fans rattle", environments=[{"gpu": "L4"}])
    found()
    restart()
    assert found(gpu="L4") == {"fans-rattle"}


def test_a_deleted_index_is_rebuilt(founding, settings):
    found()
    shutil.rmtree(settings.DATA_DIR / "index")
    add_case("Fans rattle")
    assert (found("rattle"), found("716")) == ({"fans-rattle"}, {CUOSD, ONNX})


@pytest.mark.parametrize("pattern", ["*.idx", "*.term", "*.zip", "meta.json", "manifest.json"])
def test_a_damaged_index_is_rebuilt_at_start(founding, settings, restart, pattern):
    expected = found("synchronise")
    restart()
    files = list((settings.DATA_DIR / "index" / "public").rglob(pattern))
    for file in files:
        file.write_bytes(bytes(file.stat().st_size))
    assert files
    assert found("synchronise") == expected == {CUOSD}


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data.replace(b"cuosd", b"cuoSd"), lambda data: data[16:]]
)
@pytest.mark.parametrize("pattern", ["records-card", "records-card.places", "records-prose", "*.zip"])
def test_tables_damaged_before_their_first_use_give_the_same_answer(founding, settings, restart, pattern, damage):
    expected = search("kernel", sort="title")
    restart()
    found()
    [file] = (settings.DATA_DIR / "index" / "public").rglob(pattern)
    file.write_bytes(damage(file.read_bytes().replace(b"cuOSD", b"cuosd")))
    assert search("kernel", sort="title") == expected


def test_saved_and_unsaved_edits_add_up_in_every_process(db, restart, monkeypatch):
    monkeypatch.setattr(index, "_SAVE_BITMAPS_EVERY", 2)
    for count in range(1, 9):
        add_case(
            f"Case {count}",
            signatures=[f"the quokka {count} fell"],
            log=f"the quokka {count} fell",
            environments=[{"gpu": "L4"}],
        )
        if count % 2:
            restart()
        assert [row["count"] for row in search(sort="updated")["facets"]["gpu"]] == [count]
        assert len(signatures_for("public")) == count


def test_a_search_reads_no_whole_case(founding, django_assert_num_queries):
    found()
    with django_assert_num_queries(0):
        assert found("716", gpu="T4")
        assert found("515", gpu="T4")
