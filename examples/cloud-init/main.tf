# Renders cloud-init with a password in it, on the unmodified cloudinit provider. Neither is stored.
#
#   terraform init
#   terraform apply -var password=PASSWORD

terraform {
  required_providers {
    cloudinit = { source = "hashicorp/cloudinit" }
  }
}

variable "password" {
  type      = string
  ephemeral = true
}

# The provider has only a data source of this name.
ephemeral "cloudinit_config" "server" {
  part {
    content_type = "text/cloud-config"
    content      = yamlencode({ password = var.password })
  }
}

# The command is a stand-in for starting a server. A write-only argument can take the document too.
resource "terraform_data" "server" {
  provisioner "local-exec" {
    command     = "printf %s \"$USER_DATA\" | base64 -d | gunzip | grep -q password"
    environment = { USER_DATA = ephemeral.cloudinit_config.server.rendered }
  }
}
