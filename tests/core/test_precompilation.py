import pytest

from depthact.core import precompilation
from depthact.core.progress import CancellationToken, OperationCancelledError


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(precompilation, "_load_cached_kernels", lambda: False)


def test_block_ends_after_the_child_which_can_import_depthact(tmp_path, monkeypatch):
    path = tmp_path / "finished"
    monkeypatch.setattr(precompilation, "_PROGRAM", f"import depthact; open({str(path)!r}, 'w')")
    with precompilation.compile_tracker_concurrently():
        pass
    assert path.exists()


def test_cancellation_kills_the_child(monkeypatch):
    monkeypatch.setattr(precompilation, "_PROGRAM", "import time; time.sleep(3600)")
    token = CancellationToken()
    with (
        pytest.raises(OperationCancelledError),
        token.activate(),
        precompilation.compile_tracker_concurrently(),
    ):
        token.cancel()
