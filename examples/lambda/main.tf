# A Lambda function whose archive is built while planning, and travels in the plan. The apply needs no copy of the code,
# and the next plan is empty on any machine.
#
#   terraform init
#   terraform plan -out=tfplan
#   terraform apply tfplan

provider "aws" {}

data "archive_file" "bundle" {
  type        = "zip"
  source_dir  = "${path.module}/src"
  output_path = "${path.plan}/bundle.zip"

  # Otherwise the hash would follow the umask of each checkout.
  output_file_mode = "0644"
}

resource "aws_iam_role" "greeter" {
  name = "greeter"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}

resource "aws_lambda_function" "greeter" {
  function_name    = "greeter"
  role             = aws_iam_role.greeter.arn
  runtime          = "python3.12"
  handler          = "app.handler"
  filename         = data.archive_file.bundle.output_path
  source_code_hash = data.archive_file.bundle.output_base64sha256
}
