"""A draft from a GitHub issue. The root cause and the fix are left to the author."""

import io
import re
from typing import Any

from django.db import transaction

from kb.accounts.actors import Actor, Role, require
from kb.cases.drafts import create_draft, visible_drafts
from kb.cases.models import Draft
from kb.diagnosis.answer import diagnose
from kb.diagnosis.write_up import write_up
from kb.exchange.github import fetch_thread

_LONGEST_THREAD = 1_000_000


def draft_from_issue(actor: Actor, url: str, *, dry_run: bool = False) -> Draft:
    require(actor, Role.CONTRIBUTOR)
    issue, comments = fetch_thread(url)
    title = str(issue.get("title") or "Untitled issue")[:200]
    source = {"url": issue.get("html_url") or url, "title": title}
    for draft in visible_drafts(actor).exclude(thread=""):
        if source["url"] in (one["url"] for one in draft.document["sources"]):
            return draft
    # Others' comments often show other machines, so only the reporter's own words describe the failure.
    own = [issue, *(comment for comment in comments if _login(comment) and _login(comment) == _login(issue))]
    report = "\n".join(map(_body, own)).encode(errors="replace")
    case = write_up(diagnose(actor.audience, [(None, io.BytesIO(report))]))
    case |= {"title": title, "symptom": _opening(_body(issue)) or title, "sources": [source]}
    posts = [
        f"--- {'Reporter' if post in own else 'Reply'}, {str(post.get('created_at') or '')[:10]} ---\n{_body(post)}"
        for post in (issue, *comments)
    ]
    with transaction.atomic():
        draft = create_draft(actor, case, thread="\n\n".join(posts)[:_LONGEST_THREAD])
        transaction.set_rollback(dry_run)
    return draft


def _login(post: dict[str, Any]) -> str | None:
    return (post.get("user") or {}).get("login")


def _body(post: dict[str, Any]) -> str:
    return str(post.get("body") or "").replace("\0", "").replace("\r\n", "\n")


def _opening(body: str) -> str:
    """The first paragraph of prose, past the issue template's headings and check boxes."""
    prose = "\n\n".join(body.split("```")[::2])
    lines = "\n".join(line for line in prose.split("\n") if not re.match(r"\s*(#|<|- \[)", line))
    return next((paragraph.strip()[:2000] for paragraph in lines.split("\n\n") if len(paragraph.split()) > 3), "")
