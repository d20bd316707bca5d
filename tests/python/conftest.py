import pytest
import stmg
from support import SMALL, stripes


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def model() -> stmg.Model:
    return stmg.train(*stripes(60), **SMALL)
