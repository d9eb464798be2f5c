"""The plain way to serve a model: Flask under gunicorn, with a process for each core."""

import os
from typing import Any

from flask import Flask, request

import hran

app = Flask(__name__)
# Loaded before gunicorn forks, so the workers share one copy of the weights.
model = hran.load(os.environ["HRAN_MODEL"], precision=os.environ["HRAN_PRECISION"], threads=1)


@app.post("/reply")
def reply() -> dict[str, Any]:
    found = model.generate(**request.get_json())
    return {"text": found.text, "log_prob": found.log_prob}
