"""Servers on loopback, and an HTTP client light enough to share their cores."""

import asyncio
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hran.data.dataset import Dataset
from hran.data.windows import pairs

CHAT = "/v1/chat/completions"


@contextmanager
def running(*arguments: object, **environment: str) -> Iterator[int]:
    """Runs a Python module that prints its address, and yields its port."""
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.PIPE) as server:
        try:
            assert server.stderr is not None
            ports = (re.search(rb"127.0.0.1:(\d+)", line) for line in server.stderr)
            if (port := next(filter(None, ports), None)) is None:
                sys.exit(f"{arguments[0]} did not start. Are the serve and bench extras installed?")
            yield int(port[1])
        finally:
            server.terminate()
            print(*re.findall(r".*(?:Traceback|Error).*", server.communicate()[1].decode()), end="")


def contexts_in(path: Path, count: int) -> list[list[str]]:
    every = [context for _, context, _ in pairs(Dataset.load(path, {}).dialogues, 10)]
    return every[:: max(1, len(every) // count)][:count]


def messages(context: list[str]) -> dict[str, Any]:
    roles = ["assistant", "user"] * len(context)
    pairs = zip(roles[-len(context) :], context, strict=True)
    return {"messages": [{"role": role, "content": turn} for role, turn in pairs]}


def request(path: str, body: Any = None) -> bytes:
    data = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: localhost\r\n"
    return (
        f"{head}Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n".encode()
        + data
    )


class Client:
    """Keeps its connection for as long as the server does."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, data: bytes) -> None:
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        self.streams[1].write(data)

    async def receive(self) -> tuple[int, bytes]:
        assert self.streams is not None
        head = (await self.streams[0].readuntil(b"\r\n\r\n")).lower()
        body = await self.streams[0].readexactly(
            int(re.findall(rb"content-length: (\d+)", head)[0])
        )
        if b"connection: close" in head:
            self.close()
        return int(head.split()[1]), body

    async def call(self, data: bytes) -> tuple[int, bytes]:
        await self.send(data)
        return await self.receive()

    def close(self) -> None:
        if self.streams is not None:
            self.streams[1].close()
        self.streams = None
