"""Runs cases on the hosts of a test cluster."""

import os
import re
import select
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
HOST_FILES = Path("/run/cluster/hosts")
MAJOR, PATCH = int(os.environ["MPI_MAJOR"]), int(os.environ["MPI_PATCH"])
# Releases before 5.0.10 reject, or hang on, lines that later ones run.
IS_EARLY_5 = MAJOR == 5 and PATCH < 10
DEADLINE, TRIES = (15, 2) if IS_EARLY_5 else (60, 3)
REFUSED = 125
# Open MPI 5.0 now and then hangs after the last rank, or after an error.
AFTER_RANKS, AFTER_ERROR = 0.3, 8
RANK_LINE = re.compile(r"^(\d+) (\w+) (\d+) (\S+)$", re.MULTILINE)
MPIRUN_ERROR = re.compile(r"^-{70}|_ERROR|PRTE ERROR", re.MULTILINE)


class Result(NamedTuple):
    hosts: list  # of each rank; empty unless all of them ran
    contexts: list
    status: int
    said: str


def host_env(cpus):
    return {
        "HWLOC_SYNTHETIC": cpus.synthetic(),
        "HWLOC_THISSYSTEM": "1",
        "HWLOC_PLUGINS_PATH": "/nonexistent",
        "LD_PRELOAD": f"{os.environ['BUILD_DIR']}/tests/differential/any_cpu.so",
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "PATH": os.environ["PATH"],
    }


def set_up(case):
    """Gives the hosts the case's CPUs and GPUs, and returns the environment for its launches."""
    for host, cpus in case.cpus.items():
        exports = (f"export {name}={shlex.quote(value)}\n" for name, value in host_env(cpus).items())
        (HOST_FILES / host / "env").write_text("".join(exports))
        (HOST_FILES / host / "sim/gpus").write_text(f"{case.gpus[host]}\n")
    for name, text in case.files.items():
        Path(name).write_text(text)
    agent = "OMPI_MCA_plm_rsh_agent" if case.major < 5 else "PRTE_MCA_plm_ssh_agent"
    surveyed = {f"CPUS_{host}": cpus.surveyed() for host, cpus in case.cpus.items()}
    # Unless told that hosts may differ, Open MPI 5.0 often crashes as it gathers their topologies.
    return {"PRTE_MCA_prte_hetero_nodes": "1", **os.environ, **host_env(case.cpus["head"]), **surveyed, **case.env,
            agent: str(HERE / "agent")}


def ranks_in(text):
    ranks = sorted((int(rank), host, int(size), context)
                   for rank, host, size, context in RANK_LINE.findall(text))
    whole = ranks and [rank[0] for rank in ranks] == list(range(ranks[0][2]))
    return ranks if whole else []


def repeats_a_rank(text):
    """Open MPI 4.1 can start a rank on two hosts, and may then wait for ever for another."""
    ranks = [line[0] for line in RANK_LINE.findall(text)]
    return len(set(ranks)) < len(ranks)


def wait_for(process, log):
    exited = os.pidfd_open(process.pid)
    deadline = time.monotonic() + DEADLINE
    while not select.select([exited], [], [], 0.2)[0]:
        text = Path(log.name).read_text(errors="replace")
        if ranks_in(text) or repeats_a_rank(text):
            deadline = min(deadline, time.monotonic() + AFTER_RANKS)
        elif MPIRUN_ERROR.search(text):
            deadline = min(deadline, time.monotonic() + AFTER_ERROR)
        if time.monotonic() > deadline:
            os.killpg(process.pid, signal.SIGKILL)
    os.close(exited)
    return process.wait()


def launch_once(argv, env):
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                   start_new_session=True)
        status = wait_for(process, log)
        text = Path(log.name).read_text(errors="replace")
    ranks = ranks_in(text)
    return Result([rank[1] for rank in ranks], [rank[3] for rank in ranks], status,
                  RANK_LINE.sub("", text).strip()[:2000])


def launch(argv, env):
    """Open MPI 5.0 now and then crashes or loses a rank's output, so a failure needs a reason."""
    for _ in range(TRIES):
        result = launch_once(argv, env)
        if result.hosts or result.status == REFUSED or "-" * 70 in result.said:
            break
    return result


def predict(case, env):
    """The host of each rank, none if mpirun should fail, or ["unknown"]."""
    words = subprocess.run(["predict"] + case.argv(), env=env, capture_output=True, text=True,
                           check=True).stdout.split()
    return [] if words == ["fails"] else words


def runs_contexts():
    """Debian 13's mpirun crashes on any line with a ':'."""
    return subprocess.run("mpirun -np 1 true : -np 1 true".split(), capture_output=True, check=False).returncode == 0
