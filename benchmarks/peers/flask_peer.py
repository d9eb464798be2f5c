"""A small web service. See docs/deployment.md.

HRAN_MODEL=bot.safetensors gunicorn --preload --workers 2 --chdir examples server:app
"""

import json
import os
from typing import Any

from flask import Flask, Response, request
from werkzeug.exceptions import BadRequest

import hran

OPTIONS = {"prefix", "do_sample", "temperature", "top_k", "top_p", "seed"}  # that callers may set

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 64 * 1024
# Loaded before gunicorn forks, so the workers share one copy of the weights.
model = hran.load(
    os.environ["HRAN_MODEL"], precision=os.environ.get("HRAN_PRECISION", "auto"), threads=1
)


def arguments() -> dict[str, Any]:
    body = request.get_json()
    if not isinstance(body, dict) or body.keys() - OPTIONS != {"context"}:
        raise BadRequest(f"send an object with context, and any of {', '.join(sorted(OPTIONS))}")
    return body


@app.post("/reply")
def reply() -> dict[str, Any]:
    found = model.generate(**arguments())
    return {"text": found.text, "log_prob": found.log_prob}


@app.post("/stream")
def stream() -> Response:
    """Server-sent events, each a piece of the text as a JSON string."""
    pieces = model.stream(beam_size=1, **arguments())
    return Response(
        (f"data: {json.dumps(piece)}\n\n" for piece in pieces), mimetype="text/event-stream"
    )


@app.errorhandler(BadRequest)
@app.errorhandler(TypeError)
@app.errorhandler(ValueError)
def refuse(error: Exception) -> tuple[dict[str, str], int]:
    return {"error": str(error)}, 400
