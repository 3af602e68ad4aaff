//! The settings of the `s3` backend. Terraform's hash of the block covers each of them, set or not.

use cty::Type;
use lang::schema::{Attribute, Block, Nesting};

use crate::settings::{optional, required};

const TEXTS: &str = "
    region workspace_key_prefix acl kms_key_id sse_customer_key dynamodb_table
    access_key secret_key token profile shared_credentials_file sts_region retry_mode
    endpoint dynamodb_endpoint iam_endpoint sts_endpoint custom_ca_bundle http_proxy https_proxy no_proxy
    ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode";

const FLAGS: &str = "
    encrypt use_lockfile use_path_style force_path_style insecure use_dualstack_endpoint use_fips_endpoint
    skip_s3_checksum skip_credentials_validation skip_metadata_api_check skip_region_validation
    skip_requesting_account_id";

pub(super) fn schema() -> Block {
    let strings = Type::set(Type::String);
    let object = |block| Attribute { optional: true, ..Attribute::nested(Nesting::Single, block) };
    let role = || {
        optional(
            optional(Block::new(), &Type::String, "role_arn session_name duration policy"),
            &strings,
            "policy_arns",
        )
    };
    let assumed =
        optional(optional(role(), &Type::String, "external_id source_identity"), &strings, "transitive_tag_keys");
    let federated = optional(role(), &Type::String, "web_identity_token web_identity_token_file");

    let block = required(Block::new(), "bucket", "The name of the S3 bucket.");
    let block = required(block, "key", "The path of the state in the bucket.");
    let block =
        optional(optional(optional(block, &Type::String, TEXTS), &Type::Bool, FLAGS), &Type::Number, "max_retries");
    optional(block, &strings, "allowed_account_ids forbidden_account_ids shared_config_files shared_credentials_files")
        .attribute("endpoints", object(optional(Block::new(), &Type::String, "dynamodb iam s3 sso sts")))
        .attribute("assume_role", object(optional(assumed, &Type::map(Type::String), "tags")))
        .attribute("assume_role_with_web_identity", object(federated))
}
