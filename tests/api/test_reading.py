import csv
import io
import json
from xml.etree import ElementTree

import pytest

from tests.support.cases import CUOSD, ONNX, add_case

pytestmark = pytest.mark.usefixtures("founding")


def body(response):
    return b"".join(response.streaming_content).decode("utf-8-sig")


def test_search_narrow_and_read(client):
    answer = client.get("/api/v1/cases/?q=716&gpu=T4").json()
    assert [case["slug"] for case in answer["results"]] == [CUOSD]
    assert {"value": "T4", "label": "T4", "count": 1, "selected": True} in answer["facets"]["gpu"]
    assert client.get(f"/api/v1/cases/{CUOSD}/").json()["errors"] == ["cuda:716"]


@pytest.mark.parametrize("query", ["q=misaligned&page_size=1", "gpus=T4"])
def test_a_search_is_the_same_by_the_shortcut_and_by_the_long_way(client, query):
    short = client.get(f"/api/v1/cases/?{query}")
    client.cookies["sessionid"] = "expired"
    long = client.get(f"/api/v1/cases/?{query}")
    assert (short.status_code, short.json()) == (long.status_code, long.json())
    for header in ("Content-Type", "Cache-Control", "Vary", "X-Content-Type-Options"):
        assert short[header] == long[header]


def test_a_search_is_not_modified_until_a_case_changes(client):
    known = {"If-None-Match": client.get("/api/v1/cases/")["ETag"]}
    assert client.get("/api/v1/cases/", headers=known).status_code == 304
    add_case()
    assert client.get("/api/v1/cases/", headers=known).status_code == 200


def test_next_leads_through_every_page(client):
    address, slugs = "/api/v1/cases/?page_size=2", []
    while address:
        answer = client.get(address).json()
        address, slugs = answer["next"], slugs + [case["slug"] for case in answer["results"]]
    assert len(set(slugs)) == 5


@pytest.mark.parametrize("address", ["/api/v1/cases/", "/api/v1/export.csv", "/cases/"])
@pytest.mark.parametrize(
    "query",
    [
        "gpus=T4",
        "driver=new",
        "cause=gremlins",
        "error=13",
        "page=0",
        "page=501",
        "page_size=999",
        "affects=driver",
        "q=%00",
        "q=" + "x" * 1001,
    ],
)
def test_a_bad_parameter_is_named(client, address, query):
    response = client.get(f"{address}?{query}")
    assert response.status_code == 400
    assert f"{query.partition('=')[0]}: " in response.text


@pytest.mark.parametrize("address", ["/api/v1/cases/", f"/api/v1/cases/{ONNX}/", "/api/v1/export.jsonl"])
def test_an_etag_holds_until_the_public_text_changes(client, editor, address):
    conditional = {"If-None-Match": client.get(address)["ETag"]}
    editor.patch(f"/api/v1/cases/{ONNX}/", {"title": "Changed"}, "application/json")
    assert client.get(address, headers=conditional).status_code == 304
    editor.post(f"/api/v1/cases/{ONNX}/publish/")
    assert client.get(address, headers=conditional).status_code == 200


def test_the_three_exports_hold_the_same_selection(client):
    lines = [json.loads(line) for line in body(client.get("/api/v1/export.jsonl?error=cuda:716")).splitlines()]
    rows = csv.DictReader(
        io.StringIO(body(client.get("/api/v1/export.csv?error=cuda:716", headers={"Accept": "text/csv"})))
    )
    assert lines == json.loads(body(client.get("/api/v1/export.json?error=cuda:716")))
    assert {row["slug"] for row in rows} == {case["slug"] for case in lines} == {CUOSD, ONNX}


def test_csv_cells_cannot_become_formulas(client):
    add_case('=HYPERLINK("x")', symptom="  @SUM(A1)", fix="- restart", check="+1")
    [row] = csv.DictReader(io.StringIO(body(client.get("/api/v1/export.csv?q=hyperlink"))))
    assert all(row[name].startswith("'") for name in ("title", "symptom", "fix", "check"))


def test_errors_by_search_and_by_id(client):
    assert client.get("/api/v1/errors/?q=cudaErrorMisalignedAddress").json()["results"][0]["id"] == "cuda:716"
    error = client.get("/api/v1/errors/cuda:716/").json()
    assert (error["former_numbers"], {case["slug"] for case in error["causes"]}) == ([74], {CUOSD, ONNX})
    assert client.get("/api/v1/errors/").json()["count"] > 1000


def test_an_unlisted_number_in_a_known_family_gets_an_answer(client):
    assert client.get("/api/v1/errors/xid:999/").json()["meaning"]
    assert client.get("/api/v1/errors/nonsense:1/").status_code == 404


def test_feed_and_sitemap_are_xml_that_lists_cases(client):
    add_case("A <b>bold</b> & odd title")
    for address in ("/feed.atom", "/sitemap.xml"):
        text = ElementTree.tostring(ElementTree.fromstring(client.get(address).content), encoding="unicode")
        assert f"http://testserver/cases/{CUOSD}/" in text
