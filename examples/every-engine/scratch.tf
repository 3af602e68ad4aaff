# Nothing empties this folder, and every instance of the module shares it.
locals {
  scratch = "${path.root}/.terraform/tmp"
}
