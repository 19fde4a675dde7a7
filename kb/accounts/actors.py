"""Who is acting, and therefore what they see."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

from kb.faults import Forbidden

Audience = Literal["public", "team"]


class Role(IntEnum):
    OUTSIDER = 0
    READER = 1
    CONTRIBUTOR = 2
    EDITOR = 3
    ADMINISTRATOR = 4


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role
    user_id: int | None = None

    @property
    def audience(self) -> Audience:
        return "team" if self.is_member else "public"

    @property
    def is_member(self) -> bool:
        return self.role >= Role.READER

    @property
    def can_propose(self) -> bool:
        return self.role >= Role.CONTRIBUTOR

    @property
    def can_publish(self) -> bool:
        return self.role >= Role.EDITOR

    @property
    def is_administrator(self) -> bool:
        return self.role >= Role.ADMINISTRATOR


OUTSIDER = Actor("", Role.OUTSIDER)
COMMAND_LINE = Actor("command line", Role.ADMINISTRATOR)
LIBRARY = Actor("gpukb", Role.ADMINISTRATOR)


def require(actor: Actor, role: Role) -> None:
    if actor.role < role:
        raise Forbidden(f"This takes the {role.name.lower()} role.")


def actor_for(user: Any) -> Actor:
    if not user.is_authenticated or not user.is_active:
        return OUTSIDER
    return Actor(user.username, Role.ADMINISTRATOR if user.is_superuser else Role[user.role.upper()], user.pk)
