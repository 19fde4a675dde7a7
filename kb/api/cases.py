from typing import Any

import orjson
from django.db import transaction
from django.http import HttpResponse, HttpResponsePermanentRedirect
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from xxhash import xxh3_128_hexdigest

from kb.accounts.actors import Actor, Role
from kb.api import shapes
from kb.api.authentication import actor_of, writer_of
from kb.api.inputs import body_as, if_match, query_of
from kb.cases import drafts, writes
from kb.cases.cleaning import Submission
from kb.cases.format import Case, Document, Environment
from kb.cases.reads import find_case, history_of, standing_case
from kb.faults import StaleEdit
from kb.search.parameters import parse_parameters
from kb.search.results import search_cases

_STORED_OR_PROPOSED = shapes.responses(Case) | {202: shapes.Draft}


def search_json(actor: Actor, given: dict[str, list[str]], address: str) -> tuple[bytes, str]:
    """A search's body and its ETag. Django would tag it with an MD5, which is slower."""
    answer = search_cases(actor.audience, parse_parameters(given))
    body = orjson.dumps(answer | {name: address + answer[name] for name in ("next", "previous") if answer[name]})
    return body, f'"{xxh3_128_hexdigest(body)}"'


def case_response(document: Document, status: int = 200) -> Response:
    # The time too, since a restore can give a revision's number to another text.
    tag = f'"{document["revision"]}.{"".join(filter(str.isdigit, document["updated"]))}"'
    return Response(document, status, headers={"ETag": tag, "Location": f"/api/v1/cases/{document['slug']}/"})


def draft_response(draft: Any, status: int = 200) -> Response:
    headers = {"ETag": f'"{draft.version}"', "Location": f"/api/v1/drafts/{draft.id}/"}
    return Response(drafts.describe_draft(draft), status, headers=headers)


class Cases(APIView):
    @extend_schema(
        operation_id="cases_search", parameters=shapes.SEARCH_PARAMETERS, responses=shapes.responses(shapes.CaseResults)
    )
    def get(self, request: Request) -> HttpResponse:
        """Search cases. Values of one parameter combine with OR, and different parameters with AND."""
        given, address = dict(request.query_params.lists()), request.build_absolute_uri(request.path)
        body, tag = search_json(actor_of(request), given, address)
        return HttpResponse(body, "application/json", headers={"ETag": tag})

    @extend_schema(request=Case, responses=shapes.responses(Case, 201) | {202: shapes.Draft})
    def post(self, request: Request) -> Response:
        """Create a case. A contributor's becomes a proposal (202)."""
        actor = writer_of(request)
        if not actor.can_publish:
            return draft_response(drafts.create_draft(actor, request.data, propose=True), 202)
        return case_response(writes.save_case(actor, Submission.of(dict(request.data))), 201)


class OneCase(APIView):
    @extend_schema(responses=shapes.responses(Case) | {301: None})
    def get(self, request: Request, slug: str) -> HttpResponse:
        """The whole case. A former slug redirects."""
        query_of(request, ())
        document = standing_case(slug, actor_of(request).audience)
        if document["slug"] != slug:
            return HttpResponsePermanentRedirect(f"/api/v1/cases/{document['slug']}/")
        return case_response(document)

    @extend_schema(request=Case, parameters=[shapes.IF_MATCH], responses=_STORED_OR_PROPOSED)
    def put(self, request: Request, slug: str) -> Response:
        """Replace a case. A contributor's change becomes a proposal (202)."""
        return _edit(request, writer_of(request), slug, whole=True)

    @extend_schema(request=dict, parameters=[shapes.IF_MATCH], responses=_STORED_OR_PROPOSED)
    def patch(self, request: Request, slug: str) -> Response:
        """Replace only the fields given."""
        return _edit(request, writer_of(request), slug, whole=False)

    @extend_schema(parameters=[shapes.IF_MATCH], responses=shapes.responses(None, 204))
    def delete(self, request: Request, slug: str) -> Response:
        """Withdraw a case. Its history stays, and it can be reinstated."""
        actor = writer_of(request, Role.EDITOR)
        writes.change_state(actor, find_case(slug, "team")[0].id, "withdraw", if_match(request))
        return Response(None, 204)


def _edit(request: Request, actor: Actor, slug: str, *, whole: bool) -> Response:
    case, current = find_case(slug, "team")
    given = dict(request.data) if whole else current | dict(request.data)
    if (if_match(request) or given.get("revision")) not in (None, current["revision"]):
        raise StaleEdit
    if not actor.can_publish:
        return draft_response(drafts.create_draft(actor, given, current["revision"], propose=True), 202)
    submission, stated = Submission.of(given), "visibility" in request.data and not whole
    # A shipped case reads as public, so sending that word back is no decision to publish the team's additions.
    if case.shipped_id and submission.visibility == current["visibility"] == "public" and not stated:
        submission = Submission(submission.document, None)
    with transaction.atomic():
        saved = writes.save_case(actor, submission, case.id, current["revision"])
        if stated and submission.visibility == "internal" and (not case.shipped_id or len(request.data) == 1):
            saved = writes.change_state(actor, case.id, "make-internal")
    return case_response(saved)


class History(APIView):
    @extend_schema(responses=shapes.responses(shapes.Listing))
    def get(self, request: Request, slug: str) -> Response:
        """A case's revisions, newest first."""
        query_of(request, ())
        audience = actor_of(request).audience
        return Response({"results": history_of(find_case(slug, audience)[0], audience)})


class Restore(APIView):
    @extend_schema(request=shapes.Restoration, responses=shapes.responses(Case))
    def post(self, request: Request, slug: str) -> Response:
        """Make an earlier revision the present one."""
        actor = writer_of(request, Role.EDITOR)
        revision = body_as(shapes.Restoration, request).revision
        return case_response(writes.restore_revision(actor, find_case(slug, "team")[0].id, revision))


class Environments(APIView):
    @extend_schema(request=Environment, responses=_STORED_OR_PROPOSED)
    def post(self, request: Request, slug: str) -> Response:
        """Seen here too: add an environment, which stays internal until an editor publishes it."""
        actor = writer_of(request)
        draft = drafts.add_environment(actor, find_case(slug, "team")[0], dict(request.data))
        return draft_response(draft, 202) if draft else case_response(find_case(slug, "team")[1])


class StateChange(APIView):
    @extend_schema(
        operation_id="cases_change_state",
        request=None,
        parameters=[shapes.IF_MATCH, OpenApiParameter("change", str, "path", enum=list(writes.STATE_CHANGES))],
        responses=shapes.responses(Case),
    )
    def post(self, request: Request, slug: str, change: str) -> Response:
        """Change who sees a case, or keep the team's version after an upgrade."""
        actor = writer_of(request, Role.EDITOR)
        return case_response(writes.change_state(actor, find_case(slug, "team")[0].id, change, if_match(request)))
