import pytest


@pytest.fixture(autouse=True)
def _unmeasured_helpers(monkeypatch):
    """uv and the conda solver start this Python hundreds of times, and each would begin by loading coverage."""
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)
