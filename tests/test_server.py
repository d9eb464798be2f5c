import json
import runpy
from pathlib import Path


def test_the_example_service(shop_path, monkeypatch):
    monkeypatch.setenv("HRAN_MODEL", str(shop_path))
    client = runpy.run_path(str(Path(__file__).parent.parent / "examples/server.py"))[
        "app"
    ].test_client()
    body = {"context": ["i want a red mug"]}
    assert client.post("/reply", json=body).json["text"] == "anything else ?"
    events = client.post("/stream", json=body).text.split("data: ")[1:]
    assert list(map(json.loads, events)) == ["anything", " else", " ?"]
    for wrong in ({"context": []}, {"context": 3}, body | {"beam_size": 200}, []):
        for route in ("/reply", "/stream"):
            assert client.post(route, json=wrong).status_code == 400
