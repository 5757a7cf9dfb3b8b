import pytest
from signal_handling import stop_ignoring_signals

pytest.register_assert_rewrite("capturing")


def pytest_configure():
    stop_ignoring_signals()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
