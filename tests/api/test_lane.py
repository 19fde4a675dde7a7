"""On a real server, where an outsider's plain search is answered ahead of Django."""

import pytest

from tests.support.installation import Installation

SEARCH = "/api/v1/cases/"


def comparable(response):
    return response.status_code, response.content, {k: v for k, v in response.headers.items() if k != "date"}


@pytest.mark.parametrize(
    "query", ["", "q=716&gpu=T4&gpu=A10", "q=gr%C3%B6%C3%9Fe+%FF", "page=2&page_size=3&q=", "gpus=", "q=%00", "page=0"]
)
def test_the_lane_answers_as_django_does(live, query):
    # A cookie of any kind takes a request out of the lane.
    expected = comparable(live.client.get(f"{SEARCH}?{query}", headers={"Cookie": "theme=dark"}))
    live.client.get(SEARCH).raise_for_status()
    assert comparable(live.client.get(f"{SEARCH}?{query}")) == expected


def test_an_open_lane_still_minds_hosts_tokens_and_tags(live):
    tag = [live.client.get(SEARCH).headers["ETag"] for _ in range(2)][-1]
    for headers, status in [
        ({"Host": "elsewhere.test"}, 400),
        ({"Authorization": "Bearer no"}, 401),
        ({"If-None-Match": tag}, 304),
    ]:
        assert [live.client.get(SEARCH, headers=headers).status_code for _ in range(2)] == [status] * 2


def test_the_lane_never_opens_on_a_site_that_requires_a_login(tmp_path):
    site = Installation(tmp_path, GPUKB_REQUIRE_LOGIN="true")
    member = {"Authorization": f"Bearer {site.add_user('reader', 'editor')}"}
    with site.serving("--workers", 1) as client:
        assert [client.get(SEARCH, headers=headers).status_code for headers in ({}, member, {}, {})] == [
            401,
            200,
            401,
            401,
        ]
