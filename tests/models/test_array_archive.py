import zipfile

import numpy as np

from depthact.models.array_archive import save_arrays


def test_numpy_reads_every_array_and_only_redundant_ones_are_deflated(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(40, 500), dtype=np.uint8)
    arrays = {"noise": noise.T, "zeros": np.zeros(900), "scalar": 1.5, "text": "a", "empty": []}
    with (tmp_path / "a.npz").open("wb") as file:
        save_arrays(file, arrays)
    with np.load(tmp_path / "a.npz") as loaded:
        np.testing.assert_equal({name: loaded[name][()] for name in loaded}, arrays)
        entries = loaded.zip.infolist()
    assert [e.filename for e in entries if e.compress_type == zipfile.ZIP_DEFLATED] == ["zeros.npy"]
