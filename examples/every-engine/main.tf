# A module that runs in Tuff, Terraform and OpenTofu. Tuff reads scratch.tuff in place of scratch.tf, and the others do
# not read it at all. Only a provisioner uses the folder, so the engines can take turns on one state.
#
#   terraform apply

variable "release" {
  type    = string
  default = "1"
}

resource "terraform_data" "bundle" {
  triggers_replace = var.release

  provisioner "local-exec" {
    command     = "mkdir -p \"$SCRATCH\" && echo hello >\"$SCRATCH/settings.conf\" && echo \"built $SCRATCH/settings.conf\""
    environment = { SCRATCH = local.scratch }
  }
}
