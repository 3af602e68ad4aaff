//! The credentials in a request. Concourse has filled them in and marked none, so their names must tell.

use serde_json::Value;

use crate::Request;

const WORDS: &[&str] = &["secret", "password", "passwd", "passphrase", "pgpassword", "token", "credentials"];
const ENDINGS: &[&str] =
    &["conn_str", "auth", "access_key", "api_key", "private_key", "customer_key", "encryption_key"];
/// The last words of names whose values only say where a credential is.
const POINTERS: &[&str] = &["file", "files", "path", "dir", "url", "uri", "id", "name", "arn", "validation"];

impl Request {
    pub(crate) fn credentials(&self) -> Vec<String> {
        let mut found = Vec::from_iter(self.private_key.iter().chain(&self.plan_passphrase).cloned());
        let storages = self.storage.iter().chain(&self.migrated_from_storage);
        found.extend(storages.map(|storage| storage.secret_access_key.clone()));
        for (name, value) in self.backend_config.iter().flatten() {
            collect(name, &serde_json::from_str(value.get()).unwrap_or_default(), &mut found);
        }
        self.env.iter().for_each(|(name, value)| collect(name, &value.as_str().into(), &mut found));
        found
    }
}

fn collect(name: &str, value: &Value, found: &mut Vec<String>) {
    match value {
        Value::Object(settings) => settings.iter().for_each(|(name, value)| collect(name, value, found)),
        Value::String(text) => {
            found.extend(is_credential(name).then(|| text.clone()));
            found.extend(net::Url::parse(text).ok().and_then(|url| url.password().map(String::from)));
        }
        _ => {}
    }
}

fn is_credential(name: &str) -> bool {
    let name = name.to_lowercase();
    let name = name.strip_suffix("_pem").unwrap_or(&name);
    let is_pointer = name.rsplit('_').next().is_some_and(|last| POINTERS.contains(&last));
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (!is_pointer && name.split('_').any(|word| WORDS.contains(&word)))
}
