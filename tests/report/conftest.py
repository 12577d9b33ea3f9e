import shutil
from pathlib import Path

import pytest
from firefox import launched


@pytest.fixture
def report(browser, run):
    """Run a command, and open its report. No page may fail in a script or ask for anything but itself."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request))

    def report(command, **files):
        page.goto("about:blank")
        command += " --report page.html" * ("--report" not in command)
        page.done = run(command, **files)
        assert page.done.status == 0, page.done.err
        page.goto(Path(command.split("--report ")[1].split()[0]).resolve().as_uri())
        return page

    yield report
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("this test needs Firefox, and there is no firefox on the PATH")
    with launched(program, tmp_path_factory.mktemp("firefox")) as driven:
        yield driven
