import pytest

from nilm_client import Arena
from tests.support.flaky_proxy import FlakyProxy
from tests.support.site import make_benchmark


@pytest.fixture(scope="session")
def arena(site):
    with Arena(site.url, site.token("client")) as connected:
        yield connected


@pytest.fixture(scope="session")
def hosted(site, arena, events_file):
    return arena.benchmark(make_benchmark(site.api("client"), events_file, "client", "unseen-house")["slug"])


@pytest.fixture
def proxy(site):
    with FlakyProxy(site.url) as running:
        yield running


@pytest.fixture
def flaky(site, proxy):
    """A client that reaches the site through `proxy`."""
    with Arena(proxy.url, site.token("client")) as connected:
        yield connected
