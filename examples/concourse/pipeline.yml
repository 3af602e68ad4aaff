# Plans on every commit, and applies the reviewed plan when someone starts the second job.
#   fly set-pipeline -p infrastructure -c pipeline.yml -v image=IMAGE -v repository=URL
resource_types:
  - name: terraform
    type: registry-image
    source:
      repository: ((image))

resources:
  - name: code
    type: git
    source:
      uri: ((repository))

  - name: staging
    type: terraform
    source:
      env_name: staging
      backend_type: s3
      backend_config:
        bucket: ((state_bucket))
        key: infrastructure/terraform.tfstate
        region: us-east-1
        use_lockfile: true
      env:
        AWS_ACCESS_KEY_ID: ((aws_access_key_id))
        AWS_SECRET_ACCESS_KEY: ((aws_secret_access_key))
      plan_passphrase: ((plan_passphrase))
      lock_timeout: 5m

jobs:
  - name: plan
    serial_groups: [staging]
    plan:
      - get: code
        trigger: true
      - put: staging
        params:
          terraform_source: code
          plan_only: true

  - name: apply
    serial_groups: [staging]
    plan:
      - get: code
        passed: [plan]
      - get: staging
        passed: [plan]
      - put: staging
        inputs: [code, staging]
        params:
          terraform_source: code
          plan_run: true
          plan_checksum_file: staging/plan_checksum

  - name: destroy
    serial_groups: [staging]
    plan:
      - get: code
      - put: staging
        params:
          terraform_source: code
          action: destroy
        get_params:
          action: destroy
