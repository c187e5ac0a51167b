"""Holds gpirun against the real mpirun, on seeded command lines. Runs inside tests/cluster/cluster.

model:  the predicted host of every rank, or the predicted failure, is what mpirun does
launch: with random GPU counts, a launch through gpirun keeps the promises of docs/fitting.md
"""

import argparse
import shelve
import sys
from collections import Counter

import bench
import cases
import promises


def check_model(case, env, plain):
    predicted = bench.predict(case, env)
    if predicted == plain.hosts:
        return "same map" if predicted else "both fail"
    if bench.IS_EARLY_5 and not plain.hosts:
        return "only mpirun fails"
    raise promises.Broken(f"predicted: {' '.join(predicted) or 'fails'}")


def run_plain(case, env, answers):
    key = f"{case.major} {case}"
    if key not in answers:
        answers[key] = bench.launch(["mpirun"] + case.argv(), env)
    return answers[key]


def is_beyond_mpirun(case, runs_contexts):
    """Before 5.0.10 it ignores --default-hostfile, which gpirun follows."""
    return (bench.IS_EARLY_5 and "--default-hostfile" in case.argv()) or (len(case.contexts) > 1 and not runs_contexts)


def main():
    checks = {"model": check_model, "launch": promises.check_launch}
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mode", choices=checks)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="of the first case; each has the next")
    parser.add_argument("--keep", metavar="FILE", help="keeps plain mpirun's answers between runs")
    arguments = parser.parse_args()

    answers = shelve.open(arguments.keep) if arguments.keep else shelve.Shelf({})
    tally = Counter()
    runs_contexts = bench.runs_contexts()
    with answers:
        for seed in range(arguments.seed, arguments.seed + arguments.cases):
            case = cases.generate(seed, bench.MAJOR)
            if is_beyond_mpirun(case, runs_contexts):
                tally["left out"] += 1
                continue
            env = bench.set_up(case)
            plain = run_plain(case, env, answers)
            try:
                tally[checks[arguments.mode](case, env, plain)] += 1
            except promises.Broken as broken:
                tally["WRONG"] += 1
                said = " ".join(plain.said.replace("--", "").split())[:200]
                print(f"seed {seed}: {case}\n  gpus: {case.gpus}\n  mpirun: {' '.join(plain.hosts) or said or plain.status}"
                      f"\n  {broken}", flush=True)
    print(", ".join(f"{count} {what}" for what, count in sorted(tally.items())))
    return "WRONG" in tally


if __name__ == "__main__":
    sys.exit(main())
