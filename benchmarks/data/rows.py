"""A case as peers hold it: what a result list shows, the text to match, and gpukb's own facet values."""

from benchmarks.data.library import PROSE, Json
from kb.catalog.errors import all_errors
from kb.search.keys import CASE_FIELDS, ENVIRONMENT_FIELDS, all_keys

FACETS = (*CASE_FIELDS, *ENVIRONMENT_FIELDS)
SHOWN = ("slug", "title", "summary", "action")


def flatten(number: int, case: Json) -> Json:
    keys = all_keys(case)
    facets = {name: sorted({key.listed_as for key in keys if key.field == name and key.listed_as}) for name in FACETS}
    errors = [all_errors()[error] for error in case["errors"] if error in all_errors()]
    body = [
        *(case[name] for name in (*PROSE, "log")),
        *(text for error in errors for text in (error["title"], *error["messages"])),
        *(value for name in ("gpu", "os", "software", "kind") for value in facets[name]),
    ]
    return {"id": number, **{name: case[name] for name in SHOWN}, "body": "\n".join(body), **facets}
