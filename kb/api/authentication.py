from dataclasses import replace
from typing import Any

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from kb.accounts.actors import OUTSIDER, Actor, Role, actor_for
from kb.accounts.tokens import find_token
from kb.faults import Forbidden


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Actor] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() not in ("bearer", "token"):
            return None
        if not (token := find_token(secret.strip())):
            raise AuthenticationFailed("This token is unknown or revoked.")
        actor = actor_for(token.user)
        return token.user, actor if token.can_write else replace(actor, role=Role.READER)

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class ReadOnlySession(BaseAuthentication):
    """A browser's login may read through the API but never write, so it needs no CSRF token."""

    def authenticate(self, request: Request) -> tuple[Any, Actor] | None:
        user = getattr(request._request, "user", None)  # Absent without a login cookie.
        return (user, replace(actor_for(user), role=Role.READER)) if user and user.is_authenticated else None


class SiteIsOpen(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return not settings.REQUIRE_LOGIN or actor_of(request).is_member


def actor_of(request: Request) -> Actor:
    return request.auth if isinstance(request.auth, Actor) else OUTSIDER


def writer_of(request: Request, role: Role = Role.CONTRIBUTOR) -> Actor:
    """Asked before anything is looked up, so that a refusal says nothing of what exists."""
    actor = actor_of(request)
    if not actor.is_member:
        raise NotAuthenticated("Send a token: `Authorization: Bearer TOKEN`.")
    if actor.role < role:
        raise Forbidden(f"This takes a token with write access, of a user with the {role.name.lower()} role.")
    return actor


class _BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class _SessionScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = ReadOnlySession
    name = "session"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "apiKey", "in": "cookie", "name": settings.SESSION_COOKIE_NAME}
