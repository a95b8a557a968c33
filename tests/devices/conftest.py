import tarfile

import pytest


@pytest.fixture(scope="session")
def colour_dump(data, tmp_path_factory):
    """A real fakenect dump of ten depth and colour frames."""
    directory = tmp_path_factory.mktemp("dump")
    with tarfile.open(data / "fakenect/openiss_rgbd_10frames.tar.xz") as archive:
        for member in archive:
            if member.isfile():
                name = member.name.rpartition("/")[2]
                (directory / name).write_bytes(archive.extractfile(member).read())
    return directory
