import pytest

from tfmeta.io.formats.text import numbers, pieces


@pytest.fixture(params=[16, 1 << 22], ids=["tiny-pieces", "one-piece"])
def _any_piece_size(request, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", request.param)


@pytest.fixture(params=[0, 1000], ids=["by-arrow", "one-by-one"])
def _any_number_of_odd_cells(request, monkeypatch):
    monkeypatch.setattr(numbers, "FEW_TEXTS", request.param)
