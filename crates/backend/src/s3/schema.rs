//! The settings of the `s3` backend. Terraform's hash of the block covers each of them, set or not.

use cty::Type;
use lang::schema::{Attribute, Block, Nesting};

use crate::settings::{optional, required};

const TEXTS: &str = "
    workspace_key_prefix acl kms_key_id sse_customer_key dynamodb_table shared_credentials_file
    endpoint dynamodb_endpoint iam_endpoint sts_endpoint";

const FLAGS: &str = "encrypt use_lockfile use_path_style force_path_style skip_s3_checksum skip_region_validation";

pub(super) fn schema() -> Block {
    let block = required(clouds::aws::schema(), "bucket", "The name of the S3 bucket.");
    let block = required(block, "key", "The path of the state in the bucket.");
    let endpoints = optional(Block::new(), &Type::String, "dynamodb iam s3 sso sts");
    optional(optional(block, &Type::String, TEXTS), &Type::Bool, FLAGS)
        .attribute("endpoints", Attribute { optional: true, ..Attribute::nested(Nesting::Single, endpoints) })
}
