"""Configurations that are generated for a size. Each has a shape that can make an engine slower than linear."""

import json
from collections.abc import Callable
from pathlib import Path


def each(size: int, text: Callable[[int], str]) -> str:
    return "".join(text(n) + "\n" for n in range(size))


def write_module(folder: Path, text: str) -> None:
    folder.mkdir()
    (folder / "main.tf").write_text(text)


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


def settings(folder: Path, size: int) -> None:
    """One local value with a key for each resource."""
    (folder / "main.tf").write_text(
        each(size, lambda n: f'variable "v{n}" {{ default = {n} }}')
        + "locals {\n  settings = {\n"
        + each(size, lambda n: f"    k{n} = var.v{n}")
        + "  }\n}\n"
        + each(size, lambda n: f'resource "terraform_data" "r{n}" {{ input = local.settings.k{n} }}')
    )


def paired_modules(folder: Path, size: int) -> None:
    """Two module calls whose instances are paired, one of them with depends_on."""
    write_module(
        folder / "part",
        'variable "input" {}\nresource "terraform_data" "this" { input = var.input }\n'
        'output "id" { value = terraform_data.this.id }\n',
    )
    (folder / "main.tf").write_text(f"""
resource "terraform_data" "account" {{}}

module "disk" {{
  source = "./part"
  count  = {size}
  input  = "disk"
}}

module "server" {{
  source     = "./part"
  count      = {size}
  input      = module.disk[count.index].id
  depends_on = [terraform_data.account]
}}
""")


def outputs(folder: Path, size: int) -> None:
    """A module with an output for each resource."""
    write_module(folder / "names", each(size, lambda n: f'output "o{n}" {{ value = {n} }}'))
    resources = each(size, lambda n: f'resource "terraform_data" "r{n}" {{ input = module.names.o{n} }}')
    (folder / "main.tf").write_text(f'module "names" {{ source = "./names" }}\n{resources}')


def one_line(folder: Path, size: int) -> None:
    """A generated file of one line, with a mistake in each resource."""
    resources = {f"r{n}": {"inputs": n} for n in range(size)}
    (folder / "main.tf.json").write_text(json.dumps({"resource": {"terraform_data": resources}}))


def overrides(folder: Path, size: int) -> None:
    """A test with an override for each resource."""
    (folder / "main.tf").write_text(each(size, lambda n: f'resource "terraform_data" "r{n}" {{}}'))
    blocks = each(size, lambda n: f'override_resource {{\n  target = terraform_data.r{n}\n  values = {{ id = "{n}" }}\n}}')
    (folder / "main.tftest.hcl").write_text(f'{blocks}run "overridden" {{}}\n')


def aliases(folder: Path, size: int) -> None:
    """Provider configurations, each used by a resource and passed to a module."""
    required = 'required_providers {\n    terraform = { source = "terraform.io/builtin/terraform" }\n  }'
    write_module(folder / "part", f'terraform {{\n  {required}\n}}\nresource "terraform_data" "part" {{}}\n')
    (folder / "main.tf").write_text(
        each(size, lambda n: f'provider "terraform" {{ alias = "p{n}" }}')
        + each(size, lambda n: f'resource "terraform_data" "r{n}" {{ provider = terraform.p{n} }}')
        + each(size, lambda n: f'module "m{n}" {{\n  source = "./part"\n  providers = {{ terraform = terraform.p{n} }}\n}}')
    )


def temp_files(folder: Path, size: int) -> None:
    """Temporary files behind one local value, from which each resource takes one."""
    condition = 'condition = local.paths.f{n} != ""\n      error_message = "There is no file."'
    lifecycle = "lifecycle {{\n    precondition {{\n      " + condition + "\n    }}\n  }}"
    (folder / "main.tf").write_text(
        each(size, lambda n: f'ephemeral "terraform_temp_file" "f{n}" {{ content = "{n}" }}')
        + "locals {\n  paths = {\n"
        + each(size, lambda n: f"    f{n} = ephemeral.terraform_temp_file.f{n}.path")
        + "  }\n}\n"
        + each(size, lambda n: f'resource "terraform_data" "r{n}" {{\n  {lifecycle.format(n=n)}\n}}')
    )


def listings(folder: Path, size: int) -> None:
    """Module instances that each list their own path.temp, after a resource that is given it."""
    write_module(
        folder / "site",
        'resource "terraform_data" "build" { input = path.temp }\n'
        'resource "terraform_data" "publish" { input = fileset(terraform_data.build.output, "*") }\n',
    )
    (folder / "main.tf").write_text(f'module "site" {{\n  source = "./site"\n  count = {size}\n}}\n')
