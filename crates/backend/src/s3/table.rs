//! The DynamoDB table that holds locks and the digests of states.

use clouds::aws::{Refusal, Service};
use net::Request;
use serde_json::{Value, json};

use crate::driver::Result;

/// Its items have the key `LockID` and one more string.
pub(super) struct Table {
    pub name: String,
    pub service: Service,
}

impl Table {
    pub(super) fn get(&self, id: &str, attribute: &str) -> Result<Option<String>> {
        let answer = self.call("GetItem", json!({ "Key": { "LockID": { "S": id } }, "ConsistentRead": true }))?;
        Ok(answer.and_then(|answer| answer["Item"][attribute]["S"].as_str().map(String::from)))
    }

    pub(super) fn put(&self, id: &str, attribute: &str, value: &str) -> Result<()> {
        self.call("PutItem", item(id, attribute, value)).map(drop)
    }

    /// Whether the item was made, which it is not if it exists.
    pub(super) fn create(&self, id: &str, attribute: &str, value: &str) -> Result<bool> {
        let mut request = item(id, attribute, value);
        request["ConditionExpression"] = "attribute_not_exists(LockID)".into();
        Ok(self.call("PutItem", request)?.is_some())
    }

    pub(super) fn delete(&self, id: &str) -> Result<()> {
        self.call("DeleteItem", json!({ "Key": { "LockID": { "S": id } } })).map(drop)
    }

    /// Leaves an item that lacks this text, so that a request which is repeated cannot delete a later one.
    pub(super) fn delete_with(&self, id: &str, attribute: &str, text: &str) -> Result<()> {
        let request = json!({
            "Key": { "LockID": { "S": id } },
            "ConditionExpression": format!("contains({attribute}, :text)"),
            "ExpressionAttributeValues": { ":text": { "S": text } },
        });
        self.call("DeleteItem", request).map(drop)
    }

    /// `None` if the request's condition did not hold.
    fn call(&self, action: &str, mut request: Value) -> Result<Option<Value>> {
        request["TableName"] = self.name.as_str().into();
        let target = format!("DynamoDB_20120810.{action}");
        let headers = [("content-type", "application/x-amz-json-1.0"), ("x-amz-target", &target)];
        let request = Request::post(net::under(&self.service.url, [""])).headers(headers).body(request.to_string());
        let reply = self.service.send(request)?;
        if Refusal::of(&reply).code == "ConditionalCheckFailedException" {
            return Ok(None);
        }
        Ok(Some(reply.json(&format!("{action} on the DynamoDB table {:?}", self.name))?))
    }
}

fn item(id: &str, attribute: &str, value: &str) -> Value {
    json!({ "Item": { "LockID": { "S": id }, attribute: { "S": value } } })
}
