import pytest

import samples
from projects import write


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "workspace", {"src/clamp.c": samples.SOURCE})
