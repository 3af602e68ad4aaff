"""Workloads that mostly wait, as real runs do: plans on the slow answers of store.py, and applies on sleeps."""

import math
from dataclasses import dataclass
from pathlib import Path

from workloads import APPLY, Workload, Writer, added, unchanged

DELAY = 0.2
# The provider reads a parameter with three calls, one after another.
READ = 3 * DELAY
EDIT = ["plan", "-var=edit=x"]

AWS = """
provider "aws" {
  region                      = "eu-west-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}
variable "edit" { default = "" }
"""


@dataclass(frozen=True)
class Waiting:
    workload: Workload
    # The seconds of waiting that no schedule can avoid.
    floor: float
    # How many objects Tuff must read, and how many calls it may have open at once.
    reads: int = 0
    most_open: int = 10


def requires(name: str) -> str:
    source = f"registry.terraform.io/hashicorp/{name}"
    return f'terraform {{\n  required_providers {{\n    {name} = {{ source = "{source}" }}\n  }}\n}}\n'


def layers(depth: int) -> Writer:
    """Layers of parameters, each of which names one in the layer before. var.edit changes one in the last."""

    def write(folder: Path, width: int) -> None:
        text = requires("aws") + AWS
        for layer in range(depth):
            value = f"${{aws_ssm_parameter.layer{layer - 1}[count.index].arn}}" if layer else "first"
            edit = '${count.index == 0 ? var.edit : ""}' if layer == depth - 1 else ""
            text += f"""resource "aws_ssm_parameter" "layer{layer}" {{
  count = {width}
  name  = "/layer{layer}/${{count.index}}"
  type  = "String"
  value = "{value}{edit}"
}}
"""
        (folder / "main.tf").write_text(text)

    return write


def chain(name: str, milliseconds: list[str], count: int = 1) -> str:
    text = ""
    for step, duration in enumerate(milliseconds):
        after = f"time_sleep.{name}{step - 1}[count.index].id" if step else '""'
        text += f"""resource "time_sleep" "{name}{step}" {{
  count           = {count}
  create_duration = "${{{duration}}}ms"
  triggers        = {{ after = {after} }}
}}
"""
    return text


def sites(folder: Path, size: int) -> None:
    """Instances of a module with as many steps, each instance slow at another of them."""
    call = f'module "site" {{\n  source = "./site"\n  count = {size}\n  slow = count.index\n}}\n'
    (folder / "main.tf").write_text(call)
    (folder / "site").mkdir()
    steps = chain("step", [f"var.slow == {step} ? 2000 : 100" for step in range(size)])
    (folder / "site/main.tf").write_text(requires("time") + 'variable "slow" {}\n' + steps)


def queue(folder: Path, size: int) -> None:
    """A chain beside nine times as much other work, which comes first in the file."""
    (folder / "main.tf").write_text(requires("time") + chain("bulk", ["400"], 9 * size) + chain("link", ["400"] * size))


WAITING = {
    "refresh-deep": Waiting(Workload(layers(24), 4, ["plan"], unchanged, applied=True), math.ceil(96 / 10) * READ, 96),
    "refresh-wide": Waiting(
        Workload(layers(15), 20, ["plan", "-parallelism=100"], unchanged, applied=True), 3 * READ, 300, most_open=100
    ),
    "one-edit": Waiting(
        Workload(layers(15), 20, EDIT, lambda _: "1 to change", applied=True, options=("-minimal-refresh",)),
        READ,
        reads=1,
    ),
    "apply-modules": Waiting(Workload(sites, 6, APPLY, added(6), options=("-order=instances",)), 2.5),
    "apply-queue": Waiting(Workload(queue, 10, APPLY, added(10)), 4.0),
}
