//! Reads addresses from text, or from the steps of a traversal in the configuration.

use std::str::{Chars, FromStr};

use unicode_normalization::UnicodeNormalization;

use crate::{
    AbsActionInstance, AbsProviderConfig, AbsResource, AbsResourceInstance, Action, ConfigResource, InstanceKey,
    ModuleInstance, ModuleStep, Name, Resource, ResourceMode, Target,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{summary}: {detail}")]
pub struct ParseError {
    /// The summary of the diagnostic that reports it.
    pub summary: &'static str,
    pub detail: String,
}

impl ParseError {
    pub(crate) fn new(summary: &'static str, detail: impl Into<String>) -> Self {
        Self { summary, detail: detail.into() }
    }
}

fn invalid(detail: &str) -> ParseError {
    ParseError::new("Invalid address", detail)
}

/// One step of a traversal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Name(Name),
    Key(InstanceKey),
}

/// Splits `a.b["c"][0]` into its steps.
fn parse_steps(text: &str) -> Result<Vec<Step>, ParseError> {
    let (name, mut rest) = identifier(text.trim())
        .ok_or_else(|| ParseError::new("Variable name required", "An address starts with a name."))?;
    let mut steps = vec![name];
    while !rest.is_empty() {
        let (step, after) = if let Some(after) = rest.strip_prefix('.') {
            identifier(after.trim_start())
                .ok_or_else(|| ParseError::new("Attribute name required", "A name must follow each dot."))?
        } else if let Some(after) = rest.strip_prefix('[') {
            key(after.trim_start())?
        } else {
            return Err(ParseError::new("Invalid character", "Only a dot or a bracket can continue an address."));
        };
        steps.push(step);
        rest = after;
    }
    Ok(steps)
}

fn identifier(text: &str) -> Option<(Step, &str)> {
    syntax::split_identifier(text).map(|(name, rest)| (Step::Name(name.into()), rest.trim_start()))
}

fn key(text: &str) -> Result<(Step, &str), ParseError> {
    let parsed = match text.strip_prefix('"') {
        Some(quoted) => string(quoted).map(|(key, rest)| (InstanceKey::Str(key.into()), rest)),
        None => {
            let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
            digits.parse().ok().map(|index| (InstanceKey::Int(index), rest))
        }
    };
    let (key, rest) = parsed.ok_or_else(|| {
        let detail = "Brackets hold a whole number or a quoted string. A shell removes quotes that are not escaped.";
        ParseError::new("Index value required", detail)
    })?;
    let rest = rest.trim_start().strip_prefix(']');
    let rest = rest.ok_or_else(|| ParseError::new("Unclosed index brackets", "Put \"]\" after the key."))?;
    Ok((Step::Key(key), rest.trim_start()))
}

fn string(text: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '"' => return Some((if value.is_ascii() { value } else { value.nfc().collect() }, characters.as_str())),
            '\\' => value.push(escape(&mut characters)?),
            sign @ ('$' | '%') => {
                let rest = characters.as_str();
                if rest.starts_with('{') {
                    return None;
                }
                value.push(sign);
                if let Some(rest) = rest.strip_prefix(sign).and_then(|rest| rest.strip_prefix('{')) {
                    value.push('{');
                    characters = rest.chars();
                }
            }
            character => value.push(character),
        }
    }
}

fn escape(characters: &mut Chars<'_>) -> Option<char> {
    let digits = match characters.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        literal @ ('"' | '\\') => return Some(literal),
        'u' => 4,
        'U' => 8,
        _ => return None,
    };
    (0..digits).try_fold(0, |code, _| Some(code << 4 | characters.next()?.to_digit(16)?)).and_then(char::from_u32)
}

fn module_prefix(mut steps: &[Step]) -> Result<(ModuleInstance, &[Step]), ParseError> {
    let mut calls = Vec::new();
    while let [Step::Name(keyword), rest @ ..] = steps
        && &**keyword == "module"
    {
        let (name, key, rest) = match rest {
            [Step::Name(name), Step::Key(key), rest @ ..] => (name, key.clone(), rest),
            [Step::Name(name), rest @ ..] => (name, InstanceKey::None, rest),
            _ => return Err(ParseError::new("Invalid address operator", "A module's name must follow \"module.\".")),
        };
        calls.push(ModuleStep { name: name.clone(), key });
        steps = rest;
    }
    Ok((calls.into_iter().collect(), steps))
}

impl Target {
    pub fn from_steps(steps: &[Step]) -> Result<Self, ParseError> {
        let (module, steps) = module_prefix(steps)?;
        let (mode, steps) = match steps {
            [] => return Ok(Target::Module(module)),
            [Step::Name(keyword), rest @ ..] => match &**keyword {
                "data" => (ResourceMode::Data, rest),
                "ephemeral" => (ResourceMode::Ephemeral, rest),
                "resource" => (ResourceMode::Managed, rest),
                "count" | "each" | "local" | "path" | "self" | "terraform" | "var" => {
                    return Err(invalid(&format!("{keyword:?} starts no resource or module address.")));
                }
                _ => (ResourceMode::Managed, steps),
            },
            _ => (ResourceMode::Managed, steps),
        };
        let [Step::Name(type_name), Step::Name(name), rest @ ..] = steps else {
            return Err(invalid("A resource's address has its type and its name, as in aws_instance.web."));
        };
        let resource = AbsResource { module, resource: Resource::new(mode, type_name.clone(), name.clone()) };
        match rest {
            [] => Ok(Target::Resource(resource)),
            [Step::Key(key)] => Ok(Target::Instance(resource.instance(key.clone()))),
            _ => Err(invalid("Only an instance key in brackets may follow a resource's name.")),
        }
    }
}

impl FromStr for Target {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::from_steps(&parse_steps(text)?)
    }
}

/// The empty string is the root module.
impl FromStr for ModuleInstance {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if text.is_empty() {
            return Ok(Self::root());
        }
        match text.parse()? {
            Target::Module(module) => Ok(module),
            _ => Err(ParseError::new("Invalid module instance address", "This names a resource, not a module.")),
        }
    }
}

impl FromStr for AbsResourceInstance {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.parse::<Target>()?.instance().ok_or_else(|| invalid("This names a module; add a resource within it."))
    }
}

impl FromStr for AbsResource {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.parse()? {
            Target::Resource(resource) => Ok(resource),
            _ => Err(invalid("A whole resource is needed here, not a module or an instance.")),
        }
    }
}

/// Keys are dropped: older state has them in its dependencies.
impl FromStr for ConfigResource {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Ok(text.parse::<AbsResourceInstance>()?.config())
    }
}

impl FromStr for AbsActionInstance {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let steps = parse_steps(text)?;
        let (module, rest) = module_prefix(&steps)?;
        let (key, rest) = match rest {
            [rest @ .., Step::Key(key)] => (key.clone(), rest),
            rest => (InstanceKey::None, rest),
        };
        match rest {
            [Step::Name(keyword), Step::Name(type_name), Step::Name(name)] if &**keyword == "action" => {
                Ok(Self { module, action: Action { type_name: type_name.clone(), name: name.clone() }, key })
            }
            _ => Err(invalid("An action's address is action.TYPE.NAME, after any module and before any key.")),
        }
    }
}

impl FromStr for AbsProviderConfig {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match Self::with_key(text)? {
            (address, None) => Ok(address),
            _ => Err(ParseError::new("Invalid provider configuration address", "This one cannot have a key.")),
        }
    }
}

impl AbsProviderConfig {
    /// Reads an address that may end in the key of one of the configuration's instances.
    pub fn with_key(text: &str) -> Result<(Self, Option<Name>), ParseError> {
        let steps = parse_steps(text)?;
        let (module, rest) = module_prefix(&steps)?;
        let malformed = || {
            ParseError::new(
                "Invalid provider configuration address",
                "The form is provider[\"SOURCE\"], then any alias.",
            )
        };
        let [Step::Name(keyword), Step::Key(InstanceKey::Str(source)), rest @ ..] = rest else {
            return Err(malformed());
        };
        let (alias, key) = match rest {
            [] => (None, None),
            [Step::Name(alias)] => (Some(alias.clone()), None),
            [Step::Name(alias), Step::Key(InstanceKey::Str(key))] => (Some(alias.clone()), Some(key.clone())),
            _ => return Err(malformed()),
        };
        if &**keyword != "provider" || module.steps().iter().any(|step| !step.key.is_none()) {
            return Err(malformed());
        }
        Ok((Self { module: module.path(), provider: source.parse()?, alias }, key))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn printed_addresses_read_back(key in r#"[a$%{}"\\\n\t\x01é ]{0,8}"#, index in 0..i64::MAX) {
            let address = AbsResourceInstance {
                module: ModuleInstance::root().child("a-b", InstanceKey::Int(index)),
                resource: Resource::new(ResourceMode::Data, "x_y", "z"),
                key: InstanceKey::Str(key.into()),
            };
            prop_assert_eq!(address.to_string().parse(), Ok(address));
        }
    }

    #[test]
    fn a_call_without_a_key_selects_all_its_instances() {
        let selects =
            |target: &str, address: &str| target.parse::<Target>().unwrap().contains(&address.parse().unwrap());
        assert!(selects("module.a", "module.a[1].module.b.x_y.z"));
        assert!(!selects("module.a[0]", "module.a[1].x_y.z"));
        assert!(!selects("module.a.x_y.z", "module.a[1].x_y.z"));
        assert!(selects("x_y.z", "x_y.z[\"k\"]"));
    }

    #[test]
    fn provider_configurations_read_back() {
        let text = "module.a.provider[\"example.com:8443/acme/cloud\"].west";
        assert_eq!(text.parse::<AbsProviderConfig>().unwrap().to_string(), text);
    }
}
