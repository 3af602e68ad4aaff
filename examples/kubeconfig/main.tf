# One credentials file serves creation and destruction, and reaches neither plan nor state.
#
#   terraform apply -var token=TOKEN
#   terraform destroy -var token=TOKEN

variable "token" {
  type      = string
  ephemeral = true
}

ephemeral "terraform_temp_file" "kubeconfig" {
  name = "kubeconfig.yaml"
  content = yamlencode({
    apiVersion = "v1"
    kind       = "Config"
    users      = [{ name = "deploy", user = { token = var.token } }]
  })
}

# The commands are stand-ins for "kubectl apply" and "kubectl delete".
resource "terraform_data" "release" {
  provisioner "local-exec" {
    command     = "grep -q token \"$KUBECONFIG\""
    environment = { KUBECONFIG = ephemeral.terraform_temp_file.kubeconfig.path }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "grep -q token \"$KUBECONFIG\""
    environment = { KUBECONFIG = ephemeral.terraform_temp_file.kubeconfig.path }
  }
}
