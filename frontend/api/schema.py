"""OpenAPI for what drf-spectacular cannot see: the msgspec documents, errors and tokens."""

from typing import Any

import msgspec
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

from frontend.api.errors import Error

_REFERENCE = "#/components/schemas/{name}"
_documents: list[type] = []


def document(kind: type) -> dict[str, Any]:
    """The schema of a msgspec class or a dataclass, as a reference."""
    if kind not in _documents:
        _documents.append(kind)
    return {"$ref": _REFERENCE.format(name=kind.__name__)}


def list_of(kind: type) -> dict[str, Any]:
    return {"type": "array", "items": document(kind)}


def page_of(kind: type) -> dict[str, Any]:
    link = {"type": ["string", "null"]}
    properties = {
        "count": {"type": "integer"},
        "next": link,
        "previous": link,
        "results": list_of(kind),
    }
    return {"type": "object", "properties": properties, "required": list(properties)}


def add_documents(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    components = msgspec.json.schema_components(_documents, ref_template=_REFERENCE)[1]
    schemas = result["components"]["schemas"]
    if clashes := schemas.keys() & components.keys():
        raise NameError(f"Serializers and documents share these names: {sorted(clashes)}")
    schemas |= components
    return result


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            example = {
                "code": "bad_request",
                "field": "limit",
                "message": "A ceiling needs a size or a named limit.",
                "problems": [
                    {"field": "limit", "message": "A ceiling needs a size or a named limit."}
                ],
            }
            content = {
                "application/json": {"schema": document(Error), "example": {"error": example}}
            }
            operation["responses"]["4XX"] = {
                "description": "The cause, and the field at fault.",
                "content": content,
            }
        return operation


class _Bearer(OpenApiAuthenticationExtension):
    target_class = "frontend.api.access.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `sizetrack token NAME`."}
