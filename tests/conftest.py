import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from depthact.devices.sim import Person, Simulator

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["WAKEPY_FAKE_SUCCESS"] = "1"  # presentation mode must not contact the real desktop
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--require-data", action="store_true", help="Fail if a test of real recordings is skipped."
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    is_skipped = report.skipped and not hasattr(report, "wasxfail")
    if is_skipped and "data" in item.fixturenames and item.config.getoption("--require-data"):
        report.outcome, report.longrepr = "failed", f"--require-data: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def data():
    """The directory of real recordings."""
    directory = Path(os.environ.get("DEPTHACT_DATA", Path(__file__).parents[2] / "shared/data"))
    if not directory.is_dir():
        pytest.skip("needs the real recordings: set DEPTHACT_DATA to their directory")
    return directory


@pytest.fixture
def kept(tmp_path):
    """A copy of the released model.npz and of the released library, which has one recording."""
    return shutil.copytree(Path(__file__).parent / "fixtures", tmp_path / "kept")


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """A directory of simulated 320x240 arrays, with a subdirectory per label and subject."""
    directory = tmp_path_factory.mktemp("labelled clips")
    for seed, stature_m in enumerate((1.6, 1.85), 1):
        for label in ("side-kick", "squat", "wave"):
            person = Person(stature_m=stature_m)
            source = Simulator(seed, colour=False, script=[0.4, label], person=person)
            indices = range(0, int(30 * (source.truth(9)[0].end + 0.3)), 2)
            frames = np.array([source.frame(index).depth_mm[::2, ::2] for index in indices])
            (directory / label / f"s{seed}").mkdir(parents=True)
            np.save(directory / label / f"s{seed}" / "take.npy", frames.repeat(2, axis=0))
    return directory
