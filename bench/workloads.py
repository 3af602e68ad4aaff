"""What is timed: fixed configurations that take a size, and shapes that are generated."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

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


def fixed(name: str) -> Writer:
    def write(folder: Path, _size: int) -> None:
        shutil.copytree(Path(__file__).parent / "configurations" / name, folder, dirs_exist_ok=True)

    return write


def separate(folder: Path, size: int) -> None:
    """Pairs of resources, each in a block of its own."""
    with (folder / "main.tf").open("w") as file:
        for n in range(size // 2):
            file.write(f'resource "terraform_data" "disk{n}" {{ input = {n} }}\n')
            file.write(f'resource "terraform_data" "server{n}" {{ input = terraform_data.disk{n}.id }}\n')


def chain(folder: Path, size: int) -> None:
    """Local values, each built on the one before."""
    links = "".join(f"  l{n + 1} = local.l{n} + 1\n" for n in range(size))
    (folder / "main.tf").write_text(f'locals {{\n  l0 = 0\n{links}}}\noutput "last" {{ value = local.l{size} }}\n')


def tree(folder: Path, size: int) -> None:
    """Modules that each call the next one ten times, down to `size` leaves with one resource each."""
    depth = len(str(size)) - 1
    for level in range(depth + 1):
        module = folder.joinpath(*["next"] * level)
        module.mkdir(exist_ok=True)
        calls = [f'module "m{n}" {{\n  source = "./next"\n  name = "${{var.name}}-{n}"\n}}\n' for n in range(10)]
        leaf = ['resource "terraform_data" "leaf" { input = var.name }\n']
        (module / "main.tf").write_text("".join(['variable "name" { default = "m" }\n', *(calls if level < depth else leaf)]))


def bulky(folder: Path, size: int) -> None:
    """Objects of about 5 kB each: 10,000 make a state of 50 MB."""
    value = '{ for n in range(20) : "key${n}" => format("%064d", count.index) }'
    (folder / "main.tf").write_text(f'resource "terraform_data" "bulky" {{\n  count = {size}\n  input = {value}\n}}\n')


def blocks(folder: Path, size: int) -> None:
    """One data source with a large set of nested blocks, whose read is planned for later.

    The size is a variable so that the provider never sees the set: its own check for duplicates is quadratic.
    """
    (folder / "main.tf").write_text(f"""
variable "size" {{ default = {size} }}

resource "terraform_data" "first" {{}}

data "archive_file" "bundle" {{
  type        = "zip"
  output_path = "out.zip"
  depends_on  = [terraform_data.first]

  dynamic "source" {{
    for_each = [for pair in setproduct(range(var.size / 100), range(100)) : join("-", pair)]
    content {{
      filename = source.value
      content  = "text"
    }}
  }}
}}
""")


def shared(folder: Path, size: int) -> None:
    """Module instances that are each given the same typed map, with an entry for every one of them."""
    (folder / "user").mkdir()
    (folder / "user" / "main.tf").write_text("""
variable "all" { type = map(object({ id = string })) }
variable "key" {}
resource "terraform_data" "user" { input = var.all[var.key].id }
""")
    (folder / "main.tf").write_text(f"""
locals {{ keys = [for pair in setproduct(range({size} / 100), range(100)) : join("-", pair)] }}

resource "terraform_data" "owner" {{
  for_each = toset(local.keys)
  input    = index(local.keys, each.key)
}}

module "user" {{
  source   = "./user"
  for_each = terraform_data.owner
  all      = terraform_data.owner
  key      = each.key
}}
""")


def moved(folder: Path, size: int) -> None:
    """A `moved` block for each instance of a module."""
    (folder / "part").mkdir()
    (folder / "part" / "main.tf").write_text('resource "terraform_data" "part" {}\n')
    part = {"mode": "managed", "type": "terraform_data", "name": "part"}
    provider = 'provider["terraform.io/builtin/terraform"]'
    # Written piece by piece, because the peak memory of this process counts towards the engine's.
    with (folder / "main.tf").open("w") as main, (folder / "old.tfstate").open("w") as state:
        main.write(f'module "new" {{\n  source = "./part"\n  count = {size}\n}}\n')
        state.write('{"version": 4, "serial": 1, "lineage": "old", "resources": [')
        for n in range(size):
            main.write(f"moved {{\n  from = module.old[{n}]\n  to = module.new[{n}]\n}}\n")
            stored = {"module": f"module.old[{n}]", "provider": provider, "instances": [{"attributes": {"id": str(n)}}]}
            state.write(json.dumps(part | stored) + ("," if n + 1 < size else "]}"))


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
}

SHAPES = {
    "separate-apply": Workload(separate, 0, APPLY, added(1), large=2_000),
    "chain-plan": Workload(chain, 0, PLAN, lambda size: f"last = {size}\n", large=10_000),
    "tree-apply": Workload(tree, 0, APPLY, added(1), large=1_000),
    "bulky-replan": Workload(bulky, 0, PLAN, unchanged, applied=True, large=1_000),
    "shared-plan": Workload(shared, 0, PLAN, planned(2), large=5_000),
    "moved-plan": Workload(moved, 0, [*PLAN, "-state=old.tfstate"], planned(0), large=5_000),
    "blocks-plan": Workload(blocks, 0, PLAN, lambda _: "1 to add", large=1_000),
}
