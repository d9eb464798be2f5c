import http.client
import json
import signal
import sys
import time
from contextlib import closing

import pytest
from click.testing import CliRunner

from hran.cli import main
from hran.server.errors import RefusalError
from hran.server.guard import Guard

BODY = json.dumps({"messages": [{"role": "user", "content": "Cancel order 55120984."}]}).encode()
CHAT = "/v1/chat/completions"


def connect(url):
    return closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=30))


def call(url, path=CHAT, body=BODY, **headers):
    with connect(url) as connection:
        connection.request("POST" if body is not None else "GET", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_without_a_key_no_web_page_is_answered(url):
    port = url.rpartition(":")[2]
    for own in ({}, {"Origin": url}, {"Host": f"localhost:{port}"}, {"Host": f"[::1]:{port}"}):
        assert call(url, **own)[0] == 200
    for name in ("example.org", "localhost.example.org", "127.0.0.1.example.org", ""):
        assert call(url, Host=name)[0] == call(url, "/nowhere", None, Host=name)[0] == 403
    for origin in ("http://example.org", "null", "http://127.0.0.1:1"):
        assert call(url, Origin=origin)[0] == 403


def test_without_a_key_another_machine_is_refused_whatever_host_it_names():
    scope = {"headers": [(b"host", b"localhost")], "client": ("192.0.2.1", 5)}
    with pytest.raises(RefusalError, match="its own machine"):
        Guard(None).check(scope, CHAT)


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::"])
def test_another_address_needs_a_key(host, monkeypatch):
    monkeypatch.setenv("HRAN_API_KEY", "")
    result = CliRunner().invoke(main, ["serve", "no-such-model", "--host", host])
    assert (result.exit_code, "needs a key" in result.stderr) == (1, True)


def test_without_the_extra_the_command_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "hran.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "the `serve` extra" in CliRunner().invoke(main, ["serve", "m"]).stderr


def test_a_key_approved_replies_and_sigterm(serving, support_path, tmp_path):
    (tmp_path / "approved").write_text("I have cancelled order <number>, as you asked.")
    arguments = [support_path, "--approved", tmp_path / "approved"]
    with serving(*arguments, HRAN_API_KEY="s3cret") as server:
        for wrong in ("", "Bearer", "Bearer s3cre", "Bearer s3creté", "Basic s3cret"):
            assert call(server.url, Authorization=wrong)[0] == 401
        statuses = [call(server.url, path, None)[0] for path in ("/", "/health", "/metrics")]
        assert statuses == [200, 200, 401]
        key = {"Authorization": "Bearer s3cret", "Host": "example.org"}
        free = BODY.replace(b"{", b'{"min_confidence": 0, ', 1)
        assert "55120984, as you" in call(server.url, "/v1/suggestions", free, **key)[1]

        with connect(server.url) as slow:
            slow.request("POST", CHAT, BODY[:9], key | {"Content-Length": len(BODY)})
            call(server.url, "/health", None)  # by when it has seen the other's start
            server.send_signal(signal.SIGTERM)
            time.sleep(0.5)
            slow.send(BODY[9:])
            assert b"55120984" in slow.getresponse().read()
        assert (server.wait(30), server.stdout.read()) == (0, "")


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"\xff", b"[" * 10**5, b"9" * 10**4, BODY.replace(b"Cancel", rb"\ud800")],
    ids=range(7),
)
@pytest.mark.parametrize("path", [CHAT, "/v1/suggestions"])
def test_a_broken_body_gets_a_400(url, path, body):
    status, text = call(url, path, body)
    assert (status, json.loads(text)["error"]["type"]) == (400, "invalid_request_error")


def test_a_large_body_is_refused_before_it_comes(url):
    assert call(url, body=b"", **{"Content-Length": 1 << 30})[0] == 413
    assert call(url, body=iter([b" " * (1 << 16)] * 17))[0] == 413


def test_metrics_count_by_route_and_hold_nothing_that_was_sent(url):
    assert [call(url)[0], call(url, "/secret", None)[0], call(url, CHAT, None)[0]] == [
        200,
        404,
        405,
    ]
    text = call(url, "/metrics", None)[1]
    assert f'hran_requests_total{{route="{CHAT}",status="200"}}' in text
    assert "secret" not in text
