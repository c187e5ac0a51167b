"""What docs/fitting.md promises of a launch through gpirun, held against real launches."""

import itertools
import math
import re
import shlex
from collections import Counter

import bench
from cases import HOSTS

FIT_REFUSAL = re.compile(r"error\[(too-few-gpus|too-few-slots|does-not-fit|no-hosts)\]")


class Broken(Exception):
    pass


def require(condition, promise, result):
    if not condition:
        raise Broken(f"{promise}; gpirun: {' '.join(result.hosts)} {result.said[:600]!r}")


def counts_in(mentions):
    """Each host's typed slots. One bare mention leaves them open."""
    counts, times = Counter(), Counter(host for host, _ in mentions)
    for host, count in mentions:
        counts[host] += count or (1 if times[host] > 1 else math.inf)
    return counts


def slot_ceilings(case):
    lists = [counts_in(context.mentions) for context in case.contexts if context.mentions]
    lists = lists or [counts_in(case.default_mentions or [("head", None)])]
    if case.major >= 5:
        ceilings = sum(lists, Counter())
    else:  # the first hostfile's count stands, or the last -H's
        in_order = reversed(lists) if "--hostfile" in case.contexts[0].words else lists
        ceilings = {host: count for counts in in_order for host, count in counts.items()}
    return {host: math.inf if case.oversubscribe else count for host, count in ceilings.items()}


def surely_open(case, context, host):
    """Ranks that a context may have on a host under any reading of the request."""
    ranks = counts_in(context.mentions)[host] if context.mentions else math.inf
    if case.pattern:
        ranks = min(ranks, case.pattern[0] * case.cpus[host].count(case.pattern[1]))
    return 0 if case.nolocal and host == "head" else ranks


def placement_surely_exists(case):
    """No set of contexts wants more than the hosts can give it. tests/fit has the exact bounds."""
    ceilings = slot_ceilings(case)
    for size in range(1, len(case.contexts) + 1):
        for contexts in itertools.combinations(case.contexts, size):
            room = 0
            for host in HOSTS:
                cpus = case.cpus[host]
                by_cpus = cpus.packages * (cpus.numas * cpus.cores // (case.cpus_per_rank or 1))
                room += min(case.gpus[host], ceilings.get(host, 0),
                            by_cpus if case.binds or case.cpus_per_rank else math.inf,
                            sum(surely_open(case, context, host) for context in contexts))
            if room < sum(context.np or 1 for context in contexts):
                return False
    return True


def must_be_placed(case):
    """Open MPI 4.1 cannot be told every split of shared hosts among contexts."""
    lists = [{host for host, _ in context.mentions} or set(HOSTS) for context in case.contexts]
    splits = case.major < 5 and any(one & other for one, other in itertools.combinations(lists, 2))
    return not case.by_hand and not splits and placement_surely_exists(case)


def fits(case, result):
    return result.hosts and all(ranks <= case.gpus[host]
                                for host, ranks in Counter(result.hosts).items())


def is_silent(result):
    return "gpirun:" not in result.said


def check_run(case, result, plain):
    require(fits(case, result), "a host got more ranks than GPUs", result)
    require("note[rewritten]" in result.said, "the change was not announced", result)
    require(not case.by_hand, "ranks placed by hand were moved", result)
    ceilings, before = slot_ceilings(case), Counter(plain.hosts)
    for host, ranks in Counter(result.hosts).items():
        require(ranks <= max(ceilings.get(host, 0), before[host]), "slots were passed", result)
    # Before 5.0.8, mpirun itself numbers ranks host by host.
    contexts = sorted(result.contexts) if bench.IS_EARLY_5 and bench.PATCH < 8 else result.contexts
    runs = [len(list(run)) for _, run in itertools.groupby(contexts)]
    require(contexts == sorted(contexts) and len(runs) == len(case.contexts),
            "the order of the contexts was not kept", result)
    require(all(context.np in (None, ranks) for context, ranks in zip(case.contexts, runs)),
            "-np was not kept", result)
    return "rewritten"


def check_refusal(case, env, result):
    require(FIT_REFUSAL.search(result.said), "refused for another reason", result)
    require(not must_be_placed(case), "refused though a placement exists", result)
    offer = re.search(r"^  try:  (.*)", result.said, re.MULTILINE)
    if not offer:
        return "refused"
    again = bench.launch(shlex.split(offer[1]), env)
    require(fits(case, again) and "note[rewritten]" not in again.said,
            f"the offer does not run as typed: {offer[1]}", again)
    return "refused with an offer that ran"


def check_launch(case, env, plain):
    result = bench.launch(["gpirun"] + case.argv(), env)
    if fits(case, plain):
        require((result.hosts, result.contexts) == (plain.hosts, plain.contexts)
                and is_silent(result), "a line that fits did not run the same, in silence", result)
        return "as typed"
    if result.hosts:
        return check_run(case, result, plain)
    if result.status == bench.REFUSED:
        return check_refusal(case, env, result)
    require(not plain.hosts and "note[rewritten]" not in result.said, "the launch failed", result)
    require("not enough slots" not in result.said or not must_be_placed(case),
            "slots were not raised", result)
    return "left to mpirun's own error"
