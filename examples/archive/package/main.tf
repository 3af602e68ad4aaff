terraform {
  required_providers {
    archive = { source = "hashicorp/archive" }
  }
}

variable "folder" {
  type = string
}

# As a data block this would be read in every apply, and no plan would be empty. Opened as ephemeral, it is built only
# when the upload runs.
ephemeral "archive_file" "package" {
  type        = "zip"
  source_dir  = var.folder
  output_path = "${path.temp}/package.zip"
}

resource "terraform_data" "upload" {
  triggers_replace = { for name in fileset(var.folder, "**") : name => filesha256("${var.folder}/${name}") }

  # A stand-in for the upload.
  provisioner "local-exec" {
    command     = "test -s \"$PACKAGE\""
    environment = { PACKAGE = ephemeral.archive_file.package.output_path }
  }
}
