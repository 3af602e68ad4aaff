# Builds an archive in a private scratch directory, which is gone when the apply ends. It needs no provider, no
# network and no init:
#
#   terraform apply

variable "release" {
  type    = string
  default = "1.0"
}

# The path appears only in provisioners, so it is never stored and the next plan is empty.
resource "terraform_data" "bundle" {
  triggers_replace = var.release

  provisioner "local-exec" {
    working_dir = path.temp
    command     = "echo \"release = $RELEASE\" > settings.conf && tar -cf bundle.tar settings.conf"
    environment = { RELEASE = var.release }
  }

  provisioner "local-exec" {
    command     = "tar -tf \"$BUNDLE\" && echo \"built $BUNDLE\""
    environment = { BUNDLE = "${path.temp}/bundle.tar" }
  }
}
