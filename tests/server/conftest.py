import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest


@contextmanager
def _serving(*arguments, **environment):
    command = [sys.executable, "-m", "hran", "serve", "--port", "0", *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | environment, **options) as process:
        try:
            line = process.stdout.readline()
            assert "http://" in line, line
            process.url = re.search(r"http://\S+", line)[0].rstrip("/")
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="session")
def serving():
    """Runs `hran serve` on a free port of loopback. The process gets a `url`."""
    return _serving


@pytest.fixture(scope="session")
def url(support_path):
    with _serving(support_path) as process:
        yield process.url
