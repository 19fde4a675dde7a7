import re
from urllib.parse import unquote_to_bytes

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kb.api import shapes
from kb.api.authentication import actor_of
from kb.api.inputs import body_as, query_of
from kb.diagnosis.answer import signatures_for
from kb.diagnosis.requests import OPTIONS, diagnose_request
from kb.exchange.uploads import uploaded_files


class Diagnose(APIView):
    @extend_schema(
        request={"application/json": shapes.Log, "text/plain": str, "multipart/form-data": shapes.FILES},
        parameters=[
            OpenApiParameter(name, str, description="Adds to, or corrects, what the log says") for name in OPTIONS
        ],
        responses=shapes.responses(shapes.Diagnosis),
    )
    def post(self, request: Request) -> Response:
        """Diagnose a log of up to 64 MB, plain or gzipped. It is never stored."""
        options, raw = query_of(request, OPTIONS), request._request
        logs: list[tuple[str | None, bytes]]
        if raw.content_type == "application/json":
            body = body_as(shapes.Log, request)
            logs = [(None, body.log.encode())]
            given = body.model_dump(exclude={"log"}) | {
                "software": [f"{name}:{version}" for name, version in body.software.items()]
            }
            options |= {name: value if isinstance(value, list) else [value] for name, value in given.items() if value}
        elif raw.content_type == "multipart/form-data":
            logs = [(None, raw.POST.get("log", "").encode()), *uploaded_files(raw)]
            options |= {name: raw.POST.getlist(name) for name in OPTIONS if name in raw.POST}
        elif raw.content_type == "application/x-www-form-urlencoded" and raw.body.startswith(b"log="):
            logs = [(None, _form_value(raw.body[4:]))]
        else:
            # curl labels --data-binary as a form, so anything else is the log itself.
            logs = [(None, raw.body)]
        return Response(diagnose_request(raw, actor_of(request), logs, options))


def _form_value(encoded: bytes) -> bytes:
    """Piece by piece, since unquoting makes an object of every escape. A piece never ends inside one."""
    pieces = re.finditer(rb"(?s).{1,65536}[^%]*", encoded.replace(b"+", b" "))
    return b"".join(unquote_to_bytes(piece[0]) for piece in pieces)


class Signatures(APIView):
    @extend_schema(responses=shapes.responses(shapes.Listing))
    def get(self, request: Request) -> Response:
        """Every signature that you may see, for reading a log on your own machine."""
        query_of(request, ())
        return Response({"results": sorted(signatures_for(actor_of(request).audience))})
