import pytest

from tfmeta.io.formats.text import pieces


@pytest.fixture(params=[16, 1 << 22], ids=["tiny-pieces", "one-piece"])
def _any_piece_size(request, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", request.param)
