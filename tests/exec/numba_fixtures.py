"""A pytest plugin for numba-cuda's own tests. It supplies the one fixture that their wheel lacks,
and lets several processes share them."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--share", default="0/1", help="I/N runs every Nth test, from number I")


def pytest_collection_modifyitems(config, items):
    first, step = map(int, config.getoption("share").split("/"))
    items[:] = items[first::step]


@pytest.fixture(scope="class")
def initialize_from_pytest_config(request):
    request.cls._dump_failed_filechecks = False
