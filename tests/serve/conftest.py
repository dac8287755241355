import pytest

import fixvox

PHRASES = ["stop", "go left", "turn right now"]


@pytest.fixture(scope="session")
def both():
    return fixvox.Recognizer(
        tasks={"wake": {"keywords": ["smart mirror", "morning"]}, "orders": {"phrases": PHRASES}}
    )
