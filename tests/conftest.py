"""`scripts/test quick` leaves out the files that need a browser, a cluster, or many runs."""

import pytest

SLOW = """report_page report_use blame_generated python executor replacing mutations descriptors
memory ingest_launchers output_of_every_input planted_faults threads limits recording arrow"""


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem.removeprefix("test_") in SLOW.split():
            item.add_marker(pytest.mark.slow)
