from contextlib import ExitStack

import pytest

from hardwon import Memory


@pytest.fixture
def opened(repo, store):
    """Opens one more worker on the store."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Memory(store, **options))


@pytest.fixture
def memory(opened):
    return opened()


@pytest.fixture
def env(repo, store):
    return {"HARDWON_STORE": store}
