"""Listens, and serves until it is told to stop."""

import signal
import socket

import uvicorn
from starlette.applications import Starlette

from hran.server.guard import is_loopback

GRACE_SECONDS = 30  # for the requests in flight


def listen(host: str, port: int, has_key: bool) -> socket.socket:
    if not (has_key or is_loopback(host)):
        raise ValueError(
            f"{host!r} can be reached from other machines, so it needs a key: "
            "set HRAN_API_KEY, or give --api-key"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family)


def serve(app: Starlette, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    for number in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises them again once it is done
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    server.run([listener])
