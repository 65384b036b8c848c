import shutil

import pytest

import projects
from lsp.samples import GRADES


@pytest.fixture(scope="session")
def _recorded(tmp_path_factory):
    root = projects.write(tmp_path_factory.mktemp("recorded"), GRADES)
    projects.run(root)
    return root


@pytest.fixture
def project(tmp_path):
    """A project that has not been run."""
    return projects.write(tmp_path / "my prójèct #1", GRADES)


@pytest.fixture
def recorded(_recorded, tmp_path):
    """The same, with a stored run."""
    return shutil.copytree(_recorded, tmp_path / "my prójèct #1")
