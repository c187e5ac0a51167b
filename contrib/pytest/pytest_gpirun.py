"""A pytest plugin that runs a marked test on several ranks through gpirun.

    @pytest.mark.world_size(2)
    def test_all_reduce(): ...

Put this file on PYTHONPATH and run `pytest -p pytest_gpirun`. Each rank runs the test and its
fixtures, with the variables of `gpirun --torch` set. With too few GPUs the test fails with
"num_gpus (1) < world_size (2)", or with --skip-if-too-few-gpus it is skipped.
"""
from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

SHORTAGE = re.compile(r"gpirun: error\[too-few-gpus\]: (.*)")
RANK_SKIPPED = re.compile(r"^gpirun-rank-skipped: (.*)", re.M)
REFUSED = 125


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gpirun")
    group.addoption("--gpirun", default="gpirun", help="the launcher, with any options of its own")
    group.addoption("--skip-if-too-few-gpus", action="store_true", help="skip rather than fail")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "world_size(n): run the test on n ranks, one for each GPU")


def is_rank() -> bool:
    return "OMPI_COMM_WORLD_RANK" in os.environ


def launch(item: pytest.Item, world_size: int) -> subprocess.CompletedProcess[str]:
    test = f"{item.path}::{item.nodeid.split('::', 1)[1]}"
    search_path = os.pathsep.join([str(Path(__file__).resolve().parent), os.environ.get("PYTHONPATH", "")])
    command = [*shlex.split(item.config.getoption("gpirun")), "--color=never", "--json=no", "--fit=rewrite",
               "--torch", "-np", str(world_size), "-x", f"PYTHONPATH={search_path.rstrip(os.pathsep)}",
               sys.executable, "-m", "pytest", "-q", "-p", __name__, "-p", "no:cacheprovider", test]
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace", check=False)


def judge(item: pytest.Item, job: subprocess.CompletedProcess[str]) -> tuple[str, object]:
    """The outcome, and what pytest shows for it."""
    shortage = SHORTAGE.search(job.stdout) if job.returncode == REFUSED else None
    skip = RANK_SKIPPED.search(job.stdout) if job.returncode == 0 else None
    if shortage and item.config.getoption("skip_if_too_few_gpus"):
        skip = shortage
    if skip:
        return "skipped", (str(item.path), item.location[1], skip.group(1))
    return ("passed", None) if job.returncode == 0 else ("failed", job.stdout)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """Takes the whole test over, since fixtures that use a GPU belong in the ranks."""
    marker = item.get_closest_marker("world_size")
    if marker is None or is_rank():
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    start = time.monotonic()
    outcome, details = judge(item, launch(item, int(marker.args[0])))
    item.ihook.pytest_runtest_logreport(report=pytest.TestReport(
        item.nodeid, item.location, {}, outcome, details, "call", duration=time.monotonic() - start))
    # What earlier tests set up and the next one does not need has to end here.
    teardown = pytest.CallInfo.from_call(lambda: item.session._setupstate.teardown_exact(nextitem), "teardown")
    item.ihook.pytest_runtest_logreport(report=pytest.TestReport.from_item_and_call(item, teardown))
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    """A skip exits with 0 like a pass, so a rank says which it was."""
    if is_rank() and report.skipped:
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected failure"
        print(f"\ngpirun-rank-skipped: {reason}", file=sys.__stdout__, flush=True)
