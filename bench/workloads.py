"""What is timed: fixed configurations that take a size, and the generated ones of shapes.py."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import shapes

PLAN = ["plan", "-out=tfplan"]
APPLY = ["apply", "-auto-approve"]

Writer = Callable[[Path, int], None]


@dataclass(frozen=True)
class Workload:
    write: Writer
    size: int
    command: list[str]
    # A pattern that the end of the output must match.
    expected: Callable[[int], str]
    # Whether it starts from an applied state.
    applied: bool = False
    # The smaller of the two sizes for --growth, if it takes part.
    large: int = 0
    # A command that is run once beforehand, and not timed.
    before: tuple[str, ...] = ()
    # Operands that depend on the size.
    operands: Callable[[int], list[str]] = lambda _: []
    # Whether it is the report of mistakes that is timed.
    fails: bool = False
    # Options that only Tuff is given, since the peers have nothing like them.
    options: tuple[str, ...] = ()
    # As on a fresh CI runner: each run has an empty home and no .terraform, and its time includes init.
    fresh: bool = False


def fixed(name: str) -> Writer:
    def write(folder: Path, _size: int) -> None:
        shutil.copytree(Path(__file__).parent / "configurations" / name, folder, dirs_exist_ok=True)

    return write


def planned(factor: int) -> Callable[[int], str]:
    return lambda size: f"{factor * size} to add"


def added(factor: int) -> Callable[[int], str]:
    return lambda size: f"{factor * size} added"


def unchanged(_size: int) -> str:
    return "No changes"


COMPARED = {
    "startup": Workload(fixed("flat"), 1, PLAN, planned(1)),
    "flat-plan": Workload(fixed("flat"), 500, PLAN, planned(1), large=10_000),
    "flat-apply": Workload(fixed("flat"), 500, APPLY, added(1), large=10_000),
    "pairs-plan": Workload(fixed("pairs"), 250, PLAN, planned(2), large=5_000),
    "pairs-apply": Workload(fixed("pairs"), 250, APPLY, added(2), large=5_000),
    "pairs-replan": Workload(fixed("pairs"), 250, PLAN, unchanged, applied=True, large=5_000),
    "modules-plan": Workload(fixed("modules"), 100, PLAN, planned(6), large=2_000),
    "modules-apply": Workload(fixed("modules"), 100, APPLY, added(6), large=2_000),
    "expressions": Workload(fixed("expressions"), 100, PLAN, lambda size: f"rules += {48 * size}\n", large=400),
    "provider-apply": Workload(fixed("provider"), 150, APPLY, added(2)),
    "provider-replan": Workload(fixed("provider"), 150, PLAN, unchanged, applied=True),
    "aws-validate": Workload(fixed("aws"), 20, ["validate"], lambda _: "is valid"),
    "aws-plan": Workload(fixed("aws"), 20, PLAN, lambda size: f"{2 * size + 1} to add"),
    "aws-cold": Workload(fixed("aws"), 20, PLAN, lambda size: f"{2 * size + 1} to add", fresh=True),
}

SHAPES = {
    "separate-apply": Workload(shapes.separate, 0, APPLY, added(1), large=2_000),
    "chain-plan": Workload(shapes.chain, 0, PLAN, lambda size: f"last = {size}\n", large=10_000),
    "tree-apply": Workload(shapes.tree, 0, APPLY, added(1), large=1_000),
    "bulky-replan": Workload(shapes.bulky, 0, PLAN, unchanged, applied=True, large=1_000),
    "shared-plan": Workload(shapes.shared, 0, PLAN, planned(2), large=5_000),
    "moved-plan": Workload(shapes.moved, 0, [*PLAN, "-state=old.tfstate"], planned(0), large=5_000),
    "blocks-plan": Workload(shapes.blocks, 0, PLAN, lambda _: "1 to add", large=1_000),
    "settings-plan": Workload(shapes.settings, 0, PLAN, planned(1), large=5_000),
    "settings-render": Workload(shapes.settings, 0, ["render"], lambda _: "resource ", large=3_000),
    "paired-render": Workload(shapes.paired_modules, 0, ["render"], lambda _: "resource ", large=2_000),
    "outputs-validate": Workload(shapes.outputs, 0, ["validate"], lambda _: "is valid", large=3_000),
    "errors-validate": Workload(shapes.one_line, 0, ["validate"], lambda _: "Extraneous", large=2_000, fails=True),
    "overrides-test": Workload(shapes.overrides, 0, ["test"], lambda _: "1 passed, 0 failed", large=2_000),
    "aliases-apply": Workload(shapes.aliases, 0, APPLY, added(2), large=1_000),
    "files-apply": Workload(shapes.temp_files, 0, APPLY, added(1), large=500),
    "listings-apply": Workload(shapes.listings, 0, APPLY, added(2), large=500),
    "pairs-by-instance": Workload(fixed("pairs"), 0, [*APPLY, "-order=instances"], added(2), large=5_000),
    "modules-by-instance": Workload(fixed("modules"), 0, [*APPLY, "-order=instances"], added(6), large=2_000),
    "modules-list": Workload(
        shapes.moved,
        0,
        ["state", "list", "-state=old.tfstate"],
        lambda size: rf"old\[{size - 1}\]",
        large=3_000,
        operands=lambda size: [f"module.old[{n}]" for n in range(size)],
    ),
    "pairs-graph": Workload(
        fixed("pairs"), 0, ["graph", "-plan=tfplan"], lambda _: "->", large=5_000, before=tuple(PLAN)
    ),
    "pairs-destroy-graph": Workload(
        fixed("pairs"), 0, ["graph", "-type=plan-destroy"], lambda _: "->", applied=True, large=5_000
    ),
}
