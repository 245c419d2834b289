import pytest

from support.checks import CODE
from support.records import write_record


@pytest.fixture
def shop(project):
    write_record(project, "brief", "A tea shop", "The till, stock and shelf labels.", kind="brief")
    project.write("billing/vat.py", CODE)
    project.commit()
    return project
