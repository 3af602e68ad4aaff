//! `aws_kms`: a data key from AWS Key Management Service.

use std::collections::BTreeMap;

use clouds::settings::{Settings, optional, required};
use clouds::{Error, aws};
use cty::Type;
use lang::schema::{Block, NestedBlock, Nesting};
use net::Request;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Kind, Result, Service, parse};
use crate::envelope::Bytes;

pub(super) const KIND: Kind = Kind { name: "aws_kms", schema, connect };

type Context = BTreeMap<String, String>;

struct Kms {
    service: aws::Service,
    key: String,
    spec: String,
    context: Context,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    ciphertext_blob: Bytes,
    #[serde(default, skip_serializing_if = "Context::is_empty")]
    encryption_context: Context,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Opened {
    plaintext: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Generated {
    plaintext: Bytes,
    ciphertext_blob: Bytes,
}

fn schema() -> Block {
    let block = required(required(aws::schema(), "kms_key_id", ""), "key_spec", "");
    let endpoints = NestedBlock::new(Nesting::Single, optional(Block::new(), &Type::String, "iam sts"));
    optional(block, &Type::map(Type::String), "encryption_context").block("endpoints", endpoints)
}

fn connect(settings: Settings<'_>) -> Result<Box<dyn Service>> {
    let (key, spec) = (settings.required("kms_key_id")?, settings.required("key_spec")?);
    if !matches!(&*spec, "AES_128" | "AES_256") {
        return Err(Error::Failed("key_spec must be AES_128 or AES_256.".into()));
    }
    let service = aws::Service::new("kms", &aws::session(settings)?)?;
    Ok(Box::new(Kms { service, key, spec, context: settings.map("encryption_context") }))
}

impl Kms {
    fn call<T: serde::de::DeserializeOwned>(&self, action: &str, mut body: Value, context: &Context) -> Result<T> {
        body["KeyId"] = self.key.as_str().into();
        if !context.is_empty() {
            body["EncryptionContext"] = json!(context);
        }
        let target = format!("TrentService.{action}");
        let headers = [("content-type", "application/x-amz-json-1.1"), ("x-amz-target", &target)];
        let request = Request::post(net::under(&self.service.url, [""])).headers(headers).body(body.to_string());
        let reply = aws::Refusal::shorten(self.service.send(request)?);
        Ok(reply.json(&format!("{action} with the KMS key {:?}", self.key))?)
    }
}

impl Service for Kms {
    fn issue(&self) -> Result<(Bytes, Value)> {
        let Generated { plaintext, ciphertext_blob } =
            self.call("GenerateDataKey", json!({ "KeySpec": self.spec }), &self.context)?;
        Ok((plaintext, json!(Stored { ciphertext_blob, encryption_context: self.context.clone() })))
    }

    fn recover(&self, stored: &[u8]) -> Result<Bytes> {
        let Stored { ciphertext_blob, encryption_context } = parse(stored)?;
        let Opened { plaintext } =
            self.call("Decrypt", json!({ "CiphertextBlob": ciphertext_blob }), &encryption_context)?;
        Ok(plaintext)
    }
}
