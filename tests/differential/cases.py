"""Seeded mpirun command lines, with the files, variables and machines that they run on."""

import random
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple, Optional

HOSTS = ["head", "n1", "n2", "n3"]
PROGRAM = ["show", "OMPI_COMM_WORLD_SIZE", "CONTEXT"]


class Cpus(NamedTuple):
    packages: int
    numas: int  # in a package, each with its own L3 cache
    cores: int  # in a NUMA node
    threads: int

    def synthetic(self):
        return f"pack:{self.packages} l3:{self.numas} [numa] core:{self.cores} pu:{self.threads}"

    def count(self, level):
        numas = self.packages * self.numas
        return {"node": 1, "package": self.packages, "numa": numas, "l3cache": numas,
                "core": numas * self.cores, "hwthread": numas * self.cores * self.threads}[level]

    def surveyed(self):
        levels = (f"{level}=" + f"{self.count('core') // self.count(level)}," * self.count(level)
                  for level in ("node", "package", "numa", "l3cache"))
        return f"{self.threads} {' '.join(levels)}"


MACHINES = [Cpus(1, 1, 2, 1), Cpus(1, 1, 4, 2), Cpus(2, 1, 2, 1), Cpus(2, 1, 2, 2),
            Cpus(2, 1, 3, 1), Cpus(2, 2, 2, 1), Cpus(1, 2, 3, 2)]


@dataclass
class Context:
    np: Optional[int] = None
    mentions: list = field(default_factory=list)  # (host, count or None); empty if it names none
    words: list = field(default_factory=list)


@dataclass
class Case:
    seed: int
    major: int
    cpus: dict = field(default_factory=dict)
    gpus: dict = field(default_factory=dict)
    contexts: list = field(default_factory=list)
    default_mentions: list = field(default_factory=list)
    options: list = field(default_factory=list)
    env: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    pattern: Optional[tuple] = None  # (ranks, level) of -N or ppr
    cpus_per_rank: int = 0
    by_hand: bool = False
    binds: bool = False
    oversubscribe: bool = False
    nolocal: bool = False

    def argv(self):
        words = list(self.options)
        for index, context in enumerate(self.contexts):
            words += [":"] * (index > 0) + context.words
            words += ["-np", str(context.np)] if context.np else []
            words += ["-x", f"CONTEXT={index}"] * (len(self.contexts) > 1) + PROGRAM
        return words

    def __str__(self):
        variables = [f"{name}={value}" for name, value in self.env.items()]
        machines = " ".join(f"{host}={'x'.join(map(str, cpus))}" for host, cpus in self.cpus.items())
        files = "".join(f"\n  {name}: {text!r}" for name, text in self.files.items())
        return f"{shlex.join(variables + ['mpirun'] + self.argv())}\n  cpus: {machines}{files}"


class Generator(random.Random):
    def __init__(self, seed, major):
        super().__init__(seed)
        self.case = Case(seed, major)
        self.orte = major < 5

    def chance(self, probability):
        return self.random() < probability

    def weighted(self, **weights):
        return self.choices(list(weights), weights.values())[0]

    def setting(self, option, value, orte_name, prrte_name):
        """Gives a value by its option, by --mca or by the environment."""
        name = orte_name if self.orte else prrte_name
        way = self.weighted(option=8, mca=1, env=1) if name else "option"
        if way != "option" and not self.orte and value:
            value = value.replace("socket", "package")  # only its options know the old name
        if way == "option":
            self.case.options += [option] + [value] * (value is not None)
        elif way == "mca":
            self.case.options += ["--mca" if self.orte else "--prtemca", name, value or "1"]
        else:
            self.case.env[("OMPI_MCA_" if self.orte else "PRTE_MCA_") + name] = value or "1"

    def machines(self):
        usual = self.choice(MACHINES)
        mixed = self.chance(0.4)
        for host in HOSTS:
            self.case.cpus[host] = self.choice(MACHINES) if mixed else usual
            self.case.gpus[host] = self.choice([0, 1, 1, 2, 2, 3, 4, 4, 8])

    def mentions(self, in_file):
        counted = self.choice([0, 0.6, 1, 1, 1])
        hosts = self.sample(HOSTS, self.choice([1, 2, 2, 2, 3, 3, 4]))
        mentions = [(host, self.choice([1, 2, 2, 3, 4, 4, 6]) if self.chance(counted) else None)
                    for host in hosts]
        for host in self.choices(hosts, k=self.choice([0, 0, 0, 1, 3])):
            mentions.append((host, None if in_file or self.chance(0.6) else self.randint(1, 2)))
        return mentions

    def hostfile(self, mentions):
        name = f"hosts{len(self.case.files)}"
        self.case.files[name] = "".join(f"{host} slots={count}\n" if count else f"{host}\n"
                                        for host, count in mentions)
        return name

    def name_hosts(self, context, in_file):
        context.mentions = self.mentions(in_file)
        if in_file:
            context.words = ["--hostfile", self.hostfile(context.mentions)]
            return
        head = self.choice(["head", "head", "localhost"])
        items = [host.replace("head", head) + (f":{count}" if count else "")
                 for host, count in context.mentions]
        context.words = ["-H", ",".join(items)]

    def hosts(self):
        case = self.case
        case.contexts = [Context() for _ in range(self.choice([1, 1, 1, 1, 1, 2, 2, 3]))]
        source = self.weighted(dash=10, file=6, default=2, none=1)
        if source == "default":
            case.default_mentions = self.mentions(True)
            self.setting("--default-hostfile", self.hostfile(case.default_mentions),
                         "orte_default_hostfile", "prte_default_hostfile")
        elif source != "none":
            self.name_hosts(case.contexts[0], source == "file")
            for context in case.contexts[1:]:
                if self.chance(0.6) and (source == "dash" or self.orte):
                    self.name_hosts(context, source == "file")

    def counts(self):
        case = self.case
        for context in case.contexts:
            mentions = context.mentions or case.contexts[0].mentions or case.default_mentions
            slots = sum(count or 1 for _, count in mentions) or 2
            if case.pattern and self.chance(0.7):
                slots = min(slots, case.pattern[0] * max(len(mentions), 1))
            most = max(slots // len(case.contexts), 1) + (3 if case.oversubscribe else 0)
            if self.chance(0.75 if len(case.contexts) == 1 else 0.97):
                context.np = self.choice([most, most + self.chance(0.3), self.randint(1, most)])

    def level(self, level):
        return "socket" if level == "package" and (self.orte or self.chance(0.5)) else level

    def map_by(self, kind):
        case, modifiers = self.case, []
        level = self.weighted(package=4, numa=2, l3cache=1, core=2, hwthread=1)
        if kind == "ppr":
            case.pattern = (self.choice([1, 1, 2, 3]), self.choice(["node", "node", level]))
            kind = f"ppr:{case.pattern[0]}:{self.level(case.pattern[1])}"
        elif kind == "object":
            kind = self.level(level)
            modifiers += ["span"] * self.chance(0.3)
        if self.chance(0.15):
            case.cpus_per_rank = self.choice([1, 2, 2, 2, 3])
            modifiers.append(f"pe={case.cpus_per_rank}")
        if self.chance(0.1):
            case.oversubscribe = True
            modifiers.append("oversubscribe")
        value = kind + ":" * bool(modifiers) + ("," if self.orte else ":").join(modifiers)
        self.setting("--map-by", value, "rmaps_base_mapping_policy", "rmaps_default_mapping_policy")

    def rankfile(self):
        case = self.case
        named = [host for host, _ in case.contexts[0].mentions or case.default_mentions]
        if not self.orte and not case.contexts[0].mentions:
            self.name_hosts(case.contexts[0], False)
            named = [host for host, _ in case.contexts[0].mentions]
        size = sum(context.np or 2 for context in case.contexts)
        hosts = self.choices(named or HOSTS, k=size + self.choice([0, 0, 0, 1]))
        cores = [hosts[:rank].count(host) for rank, host in enumerate(hosts)]
        lines = [f"rank {rank}={host} slot={core}\n" for rank, (host, core) in
                 enumerate(zip(hosts, cores))]
        for host, core in zip(hosts, cores):
            if core >= case.cpus[host].count("core"):
                case.cpus[host] = Cpus(2, 2, 6, 1)
        case.files["ranks"] = lines[0] + "".join(self.sample(lines[1:], len(lines) - 1))
        case.options += (["--rankfile", "ranks"] if self.orte or self.chance(0.5)
                         else ["--map-by", "rankfile:file=ranks"])

    def mapping(self, kind):
        case = self.case
        case.by_hand = kind in ("seq", "rankfile")
        if kind == "N":
            case.pattern = (self.choice([1, 2, 2, 3]), "node")
            case.options += ["-N", str(case.pattern[0])]
        elif kind == "seq":
            case.options += ["--map-by", "seq"]
        elif kind not in ("default", "rankfile"):
            self.map_by(kind)
        if not case.oversubscribe and self.chance(0.15):
            case.oversubscribe = True
            self.setting("--oversubscribe", None, "rmaps_base_oversubscribe", None)
        if self.chance(0.07) and not case.by_hand:
            case.nolocal = True
            self.setting("--nolocal", None, "rmaps_base_no_schedule_local", None)

    def ranking_and_binding(self):
        if self.chance(0.2):
            others = ["core", "socket"] if self.orte else ["fill", "span"]
            self.setting("--rank-by", self.choice(["slot", "node", "node"] + others),
                         "rmaps_base_ranking_policy", "rmaps_default_ranking_policy")
        if self.chance(0.3):
            level = self.weighted(none=6, core=4, package=2, numa=1, hwthread=1)
            self.case.binds = level != "none"
            overload = ":overload-allowed" * (self.case.binds and self.chance(0.15))
            self.setting("--bind-to", self.level(level) + overload,
                         "hwloc_base_binding_policy", "hwloc_default_binding_policy")
        if self.chance(0.06):
            self.case.options.append("--use-hwthread-cpus")


def generate(seed, major):
    generator = Generator(seed, major)
    generator.machines()
    generator.hosts()
    kind = generator.weighted(default=6, slot=3, node=3, object=4, ppr=3, N=2, seq=1, rankfile=1)
    generator.mapping(kind)
    generator.ranking_and_binding()
    generator.counts()
    if kind == "rankfile":
        generator.rankfile()
    return generator.case
