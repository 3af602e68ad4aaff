# Two instances of one module each zip a folder with the archive provider. Both call the file "package.zip", and
# neither leaves it behind.
#
#   terraform init
#   terraform apply

module "package" {
  source   = "./package"
  for_each = toset(["api", "web"])
  folder   = "${path.module}/${each.key}"
}
