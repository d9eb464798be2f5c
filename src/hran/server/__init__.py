"""HTTP: OpenAI's chat protocol, suggestions, and an agent's desk. It needs the `serve` extra."""

from hran.common.extras import require

for _package in ("starlette", "uvicorn", "prometheus_client"):
    require(_package)

from hran.server.app import create_app  # noqa: E402

__all__ = ["create_app"]
