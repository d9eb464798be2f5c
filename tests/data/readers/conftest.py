import pytest

import hran


@pytest.fixture
def read(tmp_path):
    def read(contents, name="data.csv", **options):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return hran.read_dialogues(tmp_path / name, **options)

    return read
