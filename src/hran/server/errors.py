"""Refusals, in the shape of OpenAI's errors."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.responses import Response

LONGEST_MESSAGE = 400  # characters, since one may quote what was sent
TYPES = {429: "rate_limit_error", 500: "server_error"}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}


def json_response(value: Any, status: int = 200) -> Response:
    """In ASCII, since a request may hold half of a surrogate pair."""
    return Response(json.dumps(value), status, HEADERS.get(status), "application/json")


class RefusalError(Exception):
    def __init__(self, status: int, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.param = status, param

    def response(self) -> Response:
        error = {
            "message": str(self)[:LONGEST_MESSAGE],
            "type": TYPES.get(self.status, "invalid_request_error"),
            "param": self.param and self.param[:LONGEST_MESSAGE],
            "code": CODES.get(self.status),
        }
        return json_response({"error": error}, self.status)


@contextmanager
def blaming(param: str | None) -> Iterator[None]:
    """The library's own checks become a 400 that names this field."""
    try:
        yield
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise RefusalError(400, str(error), param) from None
