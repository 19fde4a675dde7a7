import zlib

from django.http import HttpResponseBase, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kb.accounts.actors import Role
from kb.accounts.rate import limit_costly_request
from kb.api import shapes
from kb.api.authentication import actor_of, writer_of
from kb.api.cases import draft_response
from kb.api.inputs import body_as, query_of
from kb.cases.changes import changes_after
from kb.cases.purge import purge_secret
from kb.exchange.exporting import MEDIA_TYPES, export_chunks
from kb.exchange.importing import import_files
from kb.exchange.issue_draft import draft_from_issue
from kb.exchange.uploads import uploaded_files
from kb.faults import NotFound
from kb.search.parameters import parse_parameters
from kb.search.results import select_cases


class Export(APIView):
    @extend_schema(
        operation_id="export",
        parameters=[*shapes.SEARCH_PARAMETERS, OpenApiParameter("file_format", str, "path", enum=list(MEDIA_TYPES))],
        responses={(200, media.partition(";")[0]): OpenApiTypes.ANY for media in MEDIA_TYPES.values()} | shapes.REFUSED,
    )
    def get(self, request: Request, file_format: str) -> HttpResponseBase:
        """Every case that the search selects. The `Gpukb-Cursor` header says where to join the change feed."""
        if file_format not in MEDIA_TYPES:
            raise NotFound(f"Exports come as {', '.join(MEDIA_TYPES)}.")
        actor, parameters = actor_of(request), parse_parameters(request.query_params.lists())
        limit_costly_request(request._request, actor)
        revisions, cursor = select_cases(actor.audience, parameters)
        headers = {
            "Gpukb-Cursor": str(cursor),
            "ETag": f'"{cursor}.{zlib.crc32(revisions.to_array())}"',
            "Content-Disposition": f'attachment; filename="gpukb.{file_format}"',
        }
        return StreamingHttpResponse(export_chunks(revisions, file_format), MEDIA_TYPES[file_format], headers=headers)


class Changes(APIView):
    @extend_schema(parameters=[OpenApiParameter("since", str, default="0")], responses=shapes.responses(shapes.Changes))
    def get(self, request: Request) -> Response:
        """Changes and tombstones after a cursor. 410 means that a restore voided it: start again from an export."""
        feed = changes_after(actor_of(request).audience, query_of(request, ["since"]).get("since", ["0"])[-1])
        following = f"{request.build_absolute_uri(request.path)}?since={feed['cursor']}" if feed.pop("more") else None
        return Response(feed | {"next": following})


class Import(APIView):
    @extend_schema(
        request={"multipart/form-data": shapes.FILES, "application/json": shapes.IssueAddress},
        parameters=[
            OpenApiParameter("dry_run", bool),
            OpenApiParameter("column", str, many=True, description="HEADING=FIELD"),
        ],
        responses=shapes.responses(dict) | {201: shapes.Draft},
    )
    def post(self, request: Request) -> Response:
        """Import case files, all or nothing; or make a draft from a GitHub issue."""
        actor, options = writer_of(request), query_of(request, ("dry_run", "column"))
        dry_run = options.get("dry_run", ["false"])[-1].lower() not in ("false", "0")
        if request._request.content_type != "multipart/form-data":
            return draft_response(
                draft_from_issue(actor, body_as(shapes.IssueAddress, request).url, dry_run=dry_run), 201
            )
        return Response(
            import_files(actor, uploaded_files(request._request), dry_run=dry_run, columns=options.get("column", []))
        )


class Purge(APIView):
    @extend_schema(request=shapes.Secret, responses=shapes.responses(dict))
    def post(self, request: Request) -> Response:
        """Remove a leaked secret from every revision and draft. This cannot be undone."""
        return Response(purge_secret(writer_of(request, Role.ADMINISTRATOR), body_as(shapes.Secret, request).secret))
