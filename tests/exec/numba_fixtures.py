"""A pytest plugin with the one fixture that numba-cuda's tests use and its wheel lacks."""

import pytest


@pytest.fixture(scope="class")
def initialize_from_pytest_config(request):
    request.cls._dump_failed_filechecks = False
