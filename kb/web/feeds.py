"""What crawlers and feed readers get: the public's view, whoever asks."""

from datetime import datetime
from itertools import islice

from django.http import HttpRequest, HttpResponse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape, format_html_join
from django.views.decorators.http import require_safe

from kb.cases.reads import documents_of
from kb.catalog.errors import all_errors
from kb.catalog.gpus import all_gpus
from kb.search.guides import all_guides
from kb.search.parameters import parse_parameters
from kb.search.results import search_cases, select_cases

_SITEMAP_CASES = 10_000


@require_safe
def atom(request: HttpRequest) -> HttpResponse:
    """The newest cases of any search."""
    site = request.build_absolute_uri("/")
    feed = Atom1Feed(
        "gpukb", site, "New and changed GPU failure cases", author_name="gpukb", feed_url=request.build_absolute_uri()
    )
    for case in search_cases("public", parse_parameters(request.GET.lists()) | {"sort": "updated"}, with_facets=False)[
        "results"
    ]:
        feed.add_item(
            case["title"],
            f"{site}cases/{case['slug']}/",
            escape(case["snippet"]["text"]),  # Readers treat an Atom summary as HTML.
            unique_id=f"urn:uuid:{case['id']}",
            updateddate=datetime.fromisoformat(case["updated"]),
        )
    return HttpResponse(feed.writeString("utf-8"), feed.content_type)


@require_safe
def sitemap(request: HttpRequest) -> HttpResponse:
    site, part = request.build_absolute_uri("/"), request.GET.get("part", "")[:6]
    revisions, _ = select_cases("public", {})
    if len(revisions) > _SITEMAP_CASES and not part.isdecimal():
        parts = (f"{site}sitemap.xml?part={number}" for number in range(-(-len(revisions) // _SITEMAP_CASES)))
        return _xml(
            "sitemapindex", format_html_join("\n", "<sitemap><loc>{}</loc></sitemap>", ((url,) for url in parts))
        )
    start = int(part) * _SITEMAP_CASES if part.isdecimal() else 0
    paths = [f"cases/{case['slug']}/" for case in documents_of(islice(revisions, start, start + _SITEMAP_CASES))]
    if not start:
        paths += ["", "about/", "diagnose/", "errors/", "gpus/", *(f"guides/{slug}/" for slug in all_guides())]
        paths += [
            *(f"errors/{error}/" for error in all_errors()),
            *(f"gpus/{gpu['slug']}/" for gpu in all_gpus().values()),
        ]
    return _xml("urlset", format_html_join("\n", "<url><loc>{}</loc></url>", ((site + path,) for path in paths)))


@require_safe
def robots(request: HttpRequest) -> HttpResponse:
    rules = (
        f"User-agent: *\nDisallow: /cases/?\nDisallow: /api/\nSitemap: {request.build_absolute_uri('/sitemap.xml')}\n"
    )
    return HttpResponse(rules, "text/plain")


def _xml(root: str, entries: str) -> HttpResponse:
    opening = f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    return HttpResponse(f"{opening}\n{entries}\n</{root}>\n", "application/xml")
