//! Keeps what came from outside the configuration out of the places that a plan would not show.
//!
//! Such a place gets its [`Mode::Veiled`] value, in which variables are named and files are not read.

use std::cell::LazyCell;

use addrs::{Resource, ResourceMode};
use cty::{Marks, Value};
use lang::residual::Term;
use lang::schema::{Attribute, Block};

use super::Tree;

/// Where no schema tells, an argument or a type of resource with such a word in its name counts as secret.
const SECRET_WORDS: &[&str] = &[
    "apikey",
    "auth",
    "authorization",
    "cert",
    "certificate",
    "connection",
    "credential",
    "credentials",
    "pass",
    "passphrase",
    "passwd",
    "password",
    "passwords",
    "pem",
    "plaintext",
    "psk",
    "pwd",
    "secret",
    "secrets",
    "secure",
    "sensitive",
    "token",
    "tokens",
    "wo",
];

/// The arguments in which the resources that store a secret take it.
const PAYLOAD_WORDS: &[&str] = &["base64", "body", "content", "data", "json", "string", "text", "value"];

/// Which parts of a value are secret, beside those that are marked.
#[derive(Clone, Copy)]
pub(crate) enum Secrecy<'s> {
    None,
    All,
    /// Those that the schema of a nested attribute flags.
    Flagged(&'s Block),
    /// Those whose names say so.
    Named,
}

impl<'s> Secrecy<'s> {
    pub(crate) fn of_argument(resource: Option<&Resource>, name: &str, schema: Option<&'s Attribute>) -> Self {
        let type_name = resource.map_or("", |resource| &resource.type_name);
        // A plan seldom shows a data source's arguments, so providers seldom flag them.
        let is_data = resource.is_some_and(|resource| resource.mode == ResourceMode::Data);
        match schema.map(Self::of_attribute) {
            // Those are the settings of a backend.
            _ if (type_name, name) == ("terraform_remote_state", "config") => Self::All,
            Some(Self::None) if is_data => Self::guess(type_name, name),
            flagged => flagged.unwrap_or_else(|| Self::guess(type_name, name)),
        }
    }

    fn of_attribute(attribute: &'s Attribute) -> Self {
        match &attribute.nested {
            _ if attribute.sensitive || attribute.write_only => Self::All,
            Some(nested) if nested.object.has_sensitive() || nested.object.has_write_only() => {
                Self::Flagged(&nested.object)
            }
            _ => Self::None,
        }
    }

    fn guess(type_name: &str, argument: &str) -> Self {
        let has = |name: &str, words: &[&str]| name.split('_').any(|word| words.contains(&word));
        let stores_secret = has(type_name, SECRET_WORDS) || has(type_name, &["parameter", "variable", "vault"]);
        if stores_secret && has(argument, PAYLOAD_WORDS) { Self::All } else { Self::Named.within(argument) }
    }

    fn within(self, key: &str) -> Self {
        match self {
            // A key that is no attribute is that of a map of such objects.
            Self::Flagged(object) => object.attributes.get(key).map_or(self, Self::of_attribute),
            Self::Named => {
                let name = key.to_ascii_lowercase();
                let is_key = name.ends_with("_key") || name.contains("private_key");
                let is_secret = is_key || name.split(['_', '-', '.']).any(|word| SECRET_WORDS.contains(&word));
                if is_secret { Self::All } else { self }
            }
            _ => self,
        }
    }
}

impl Tree<'_> {
    /// The value with its secret parts taken from the veiled one.
    pub(crate) fn conceal(&self, shown: &Value, secrecy: Secrecy, veiled: impl FnOnce() -> Value) -> Value {
        let veiled = LazyCell::new(veiled);
        self.concealed(shown, secrecy, &|| veiled.clone()).unwrap_or_else(|| shown.clone())
    }

    /// `None` where the value can stay as it is.
    fn concealed(&self, shown: &Value, secrecy: Secrecy, veiled: &dyn Fn() -> Value) -> Option<Value> {
        let is_open = matches!(secrecy, Secrecy::None) || (matches!(secrecy, Secrecy::Named) && !shown.is_container());
        if (is_open && !self.traits(shown).has_secret) || !self.has_room_for(1) {
            return None;
        }
        let whole = || Some(veiled()).filter(|it| self.traits(it).veils()).map(|it| it.with_marks(shown.marks()));
        if matches!(secrecy, Secrecy::All) || shown.marks().has(&Marks::SECRET) || shown.is_unknown() {
            return whole();
        }
        let mut members = None;
        for (index, member) in shown.values().iter().enumerate() {
            let secrecy = shown.keys().get(index).map_or(secrecy, |key| secrecy.within(key));
            let Some(concealed) = self.concealed(member, secrecy, &|| self.member(&veiled(), shown, index)) else {
                continue;
            };
            // A set has no places, and any collection has one type.
            if shown.ty().is_set() || (shown.ty().is_collection() && concealed.ty() != member.ty()) {
                return whole();
            }
            members.get_or_insert_with(|| shown.values().to_vec())[index] = concealed;
        }
        members.map(|members| shown.with_values(members))
    }

    /// One member of a collection, of which `shape` is the value in a mode that knows the keys.
    pub(crate) fn member(&self, collection: &Value, shape: &Value, index: usize) -> Value {
        if let Some(member) = collection.values().get(index).filter(|_| collection.len() == shape.len()) {
            return member.clone().with_marks(collection.marks());
        }
        let (collection, key) = match shape.keys().get(index) {
            Some(key) => (collection.clone(), Value::string(key.clone())),
            None if shape.ty().is_set() => (
                self.residuals.add(cty::Type::Dynamic, Term::call("tolist", vec![collection.clone()])),
                Value::number(index),
            ),
            None => (collection.clone(), Value::number(index)),
        };
        let ty = collection.ty().element_type().cloned().unwrap_or(cty::Type::Dynamic);
        self.residuals.add(ty, Term::Index(collection, key))
    }
}
