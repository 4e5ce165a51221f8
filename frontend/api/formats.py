"""How bodies are read and written."""

import zlib
from collections.abc import Mapping
from typing import IO, Any

import msgspec
from rest_framework import parsers, renderers
from rest_framework.exceptions import ParseError, ValidationError

from frontend.api.errors import TooLarge
from sizetrack.errors import UnreadableError
from sizetrack.model.saved import holds_nul, load_report
from sizetrack.sizes import format_size

MAX_REPORT_BYTES = 2**28
_MAX_BODY_BYTES = 2**20


class StrictJSONParser(parsers.BaseParser):
    """Refuses what Postgres would: NUL, lone surrogates, NaN."""

    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = _read(stream, _MAX_BODY_BYTES)
        try:
            document = msgspec.json.decode(body, type=dict[str, Any])
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise ParseError(f"The body is not a JSON object: {error}.") from None
        if holds_nul(body):
            field = next(
                key
                for key, value in document.items()
                if holds_nul(msgspec.json.encode({key: value}))
            )
            raise ValidationError({field.replace("\0", ""): "A NUL character is not allowed."})
        return document


class ReportParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = _read(stream, MAX_REPORT_BYTES)
        try:
            if body.startswith(b"\x1f\x8b"):
                body = zlib.decompressobj(31).decompress(body, MAX_REPORT_BYTES + 1)
            if len(body) > MAX_REPORT_BYTES:
                raise TooLarge(f"The report is over the limit of {format_size(MAX_REPORT_BYTES)}.")
            return {"report": load_report(body)}
        except (zlib.error, UnreadableError) as error:
            raise ValidationError({"report": str(error)}) from None


class JSONRenderer(renderers.JSONRenderer):
    """Writes reports and comparisons as the commands do, byte for byte."""

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else msgspec.json.encode(data, enc_hook=str)


# These three only take part in negotiation; their views return a finished response.
class CSV(renderers.BaseRenderer):
    media_type, format = "text/csv", "csv"


class Markdown(renderers.BaseRenderer):
    media_type, format = "text/markdown", "markdown"


class SVG(renderers.BaseRenderer):
    media_type, format = "image/svg+xml", "svg"


def _read(stream: IO[bytes], most: int) -> bytes:
    body = stream.read(most + 1)
    if len(body) > most:
        raise TooLarge(f"The body is over the limit of {format_size(most)}.")
    return body
