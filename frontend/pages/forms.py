"""A form that reads the address. What is wrong with it is shown beside its field."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TypeVar

from django.http import HttpRequest, QueryDict
from rest_framework.exceptions import ValidationError

from frontend.api.errors import problems_in

T = TypeVar("T")


@dataclass(frozen=True)
class Typed:
    values: QueryDict
    problems: dict[str | None, str]  # by field

    @property
    def lists(self) -> dict[str, list[str]]:
        return dict(self.values.lists())


def read_form(
    request: HttpRequest, fields: Collection[str], read: Callable[[QueryDict], T]
) -> tuple[T, Typed]:
    """If `read` refuses one of these fields, it is asked again without any of them."""
    try:
        return read(request.GET), Typed(request.GET, {})
    except ValidationError as error:
        problems = {each.field: each.message for each in problems_in(error.detail, None)}
        if "csv" in request.GET or not problems.keys() <= set(fields):
            raise
    rest = request.GET.copy()
    for name in fields:
        rest.pop(name, None)
    return read(rest), Typed(request.GET, problems)
