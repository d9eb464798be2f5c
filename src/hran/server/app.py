"""The routes."""

import asyncio
import base64
import hashlib
import json
import logging
import re
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable
from importlib.resources import files
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from hran.assist.assistant import HRAN
from hran.server.assisting import Completion, Suggestions
from hran.server.batching import Batcher, Job
from hran.server.chat import Chat
from hran.server.errors import RefusalError, json_response
from hran.server.fields import Fields
from hran.server.guard import Guard
from hran.server.metrics import Metrics

MOST_BYTES, BODY_SECONDS = 1 << 20, 30
HUNG_UP = 499  # as nginx counts it; nobody is left to read it
Handler = Callable[[Request], Awaitable[Response]]


async def _fields(request: Request) -> Fields:
    too_large = RefusalError(413, f"the body may have at most {MOST_BYTES:,} bytes")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MOST_BYTES:
                    raise too_large
        return Fields(json.loads(body))
    except TimeoutError:
        raise RefusalError(408, f"the body did not come within {BODY_SECONDS} seconds") from None
    except (ValueError, RecursionError) as error:
        raise RefusalError(400, f"the body is not JSON: {error}") from None


def _desk() -> tuple[str, dict[str, str]]:
    """The page, and a policy that lets it run its own script and style, and call only home."""
    page = files("hran.server").joinpath("desk.html").read_text("utf-8")
    rules = ["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'"]
    for tag, code in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL):
        digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
        rules.append(f"{tag}-src 'sha256-{digest}'")
    return page, {"Content-Security-Policy": "; ".join(rules)}


class _Service:
    def __init__(
        self, model: HRAN, name: str, guard: Guard, approved: Iterable[str] | None
    ) -> None:
        self.model, self.guard, self.metrics = model, guard, Metrics()
        self.approved = None if approved is None else model.candidates(approved)
        self.card = {"id": name, "object": "model", "created": int(time.time()), "owned_by": "hran"}
        self.name, self.page = name, _desk()
        self.batcher = Batcher(self.metrics.batches.observe)
        self.metrics.waiting.set_function(self.batcher.waiting)

    def endpoint(self, route: str | None, handler: Handler) -> Handler:
        """Every request passes the guard, is counted, and fails in OpenAI's shape."""

        async def answer(request: Request) -> Response:
            began = time.perf_counter()
            try:
                self.guard.check(request.scope, route)
                response = await handler(request)
            except RefusalError as refusal:
                response = refusal.response()
            except ClientDisconnect:
                response = Response(status_code=HUNG_UP)
            except Exception as error:  # whose message may quote the conversation
                frames = "".join(traceback.format_tb(error.__traceback__))
                logging.getLogger("hran").error("%s%s", frames, type(error).__name__)
                response = RefusalError(500, f"the server met a {type(error).__name__}").response()
            self.metrics.requests.labels(route or "other", response.status_code).inc()
            self.metrics.seconds.labels(route or "other").observe(time.perf_counter() - began)
            return response

        return answer

    async def _answer(self, request: Request, job: Job) -> Any:
        self.batcher.submit(job)
        hanging_up = asyncio.ensure_future(request.receive())  # all that can follow the body
        try:
            await asyncio.wait([job.answer, hanging_up], return_when=asyncio.FIRST_COMPLETED)
            if not job.answer.done():
                raise ClientDisconnect
            return job.answer.result()
        finally:
            job.answer.cancel()
            hanging_up.cancel()

    async def chat(self, request: Request) -> Response:
        choices = await self._answer(request, job := Chat(self.model, await _fields(request)))
        if job.streams:
            events, uncached = job.events(self.name, choices), {"Cache-Control": "no-cache"}
            return Response(events, headers=uncached, media_type="text/event-stream")
        return json_response(job.body(self.name, choices))

    async def suggestions(self, request: Request) -> Response:
        job = Suggestions(self.model, await _fields(request), self.approved)
        return json_response(await self._answer(request, job))

    async def complete(self, request: Request) -> Response:
        job = Completion(self.model, await _fields(request))
        return json_response(await self._answer(request, job))

    async def models(self, request: Request) -> Response:
        if (name := request.path_params.get("name")) not in (None, self.name):
            raise RefusalError(404, f"the only model here is {self.name}", "model")
        return json_response(self.card if name else {"object": "list", "data": [self.card]})

    async def health(self, _request: Request) -> Response:
        return json_response({"status": "ok"})

    async def prometheus(self, _request: Request) -> Response:
        return self.metrics.response()

    async def desk(self, _request: Request) -> Response:
        return HTMLResponse(self.page[0], headers=self.page[1])

    async def unrouted(self, request: Request, error: Any) -> Response:
        async def refuse(_request: Request) -> Response:
            raise RefusalError(error.status_code, f"no route is {request.method} {request['path']}")

        response = await self.endpoint(None, refuse)(request)
        response.headers.update(error.headers or {})
        return response


def create_app(
    model: HRAN,
    *,
    name: str = "hran",
    api_key: str | None = None,
    approved: Iterable[str] | None = None,
) -> Starlette:
    """The ASGI application of `hran serve`. Without a key, it answers only its own machine."""
    if not isinstance(model, HRAN):
        raise TypeError(f"a server needs a dialogue model, not {model!r}")
    service = _Service(model, name, Guard(api_key), approved)
    handlers: dict[str, Handler] = {
        "POST /v1/chat/completions": service.chat,
        "POST /v1/suggestions": service.suggestions,
        "POST /v1/complete": service.complete,
        "GET /v1/models": service.models,
        "GET /v1/models/{name:path}": service.models,
        "GET /health": service.health,
        "GET /metrics": service.prometheus,
        "GET /": service.desk,
    }
    routes = [
        Route(path, service.endpoint(path, handler), methods=[method])
        for (method, path), handler in zip(map(str.split, handlers), handlers.values(), strict=True)
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: service.unrouted})
    app.router.redirect_slashes = False  # which would answer before the guard
    return app
