# Packs a site into path.temp, copies the archive to a host over SSH and unpacks it there.
#
#   terraform init
#   terraform apply -var host=HOST -var user=USER
#
# The SSH agent's keys are used unless private_key is given.

variable "host" {
  type = string
}

variable "port" {
  type    = number
  default = 22
}

variable "user" {
  type = string
}

variable "private_key" {
  type      = string
  default   = null
  ephemeral = true
}

variable "host_key" {
  description = "The host's public key. Without it, the host is not checked."
  type        = string
  default     = null
}

resource "terraform_data" "site" {
  # The files decide when to deploy. The archive's path is in no argument, so it causes no change.
  triggers_replace = {
    host  = var.host
    files = { for name in fileset("${path.module}/site", "**") : name => filesha256("${path.module}/site/${name}") }
  }

  connection {
    host        = var.host
    port        = var.port
    user        = var.user
    private_key = var.private_key
    host_key    = var.host_key
  }

  provisioner "local-exec" {
    command     = "tar -cf \"$ARCHIVE\" site"
    working_dir = path.module
    environment = { ARCHIVE = "${path.temp}/site.tar" }
  }

  provisioner "file" {
    source      = "${path.temp}/site.tar"
    destination = "site.tar"
  }

  provisioner "remote-exec" {
    inline = ["tar -xf site.tar && rm site.tar"]
  }
}
