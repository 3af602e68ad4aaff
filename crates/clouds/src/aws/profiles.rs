//! The shared config and credentials files, read as the providers' SDK reads them. Rust's refuses more.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use diag::Diagnostic;
use sys::env;

use super::Options;
use crate::error::{Error, Result};

/// A setting that is nested under another has both names: `s3.endpoint_url`.
#[derive(Default)]
pub(super) struct Section(BTreeMap<String, String>);

pub(super) struct Profiles {
    /// By kind and name: `profile dev`, `sso-session work`, `services local`.
    sections: BTreeMap<String, Section>,
    /// The profile that the options or the environment ask for.
    pub named: Option<String>,
}

impl Section {
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}

impl Profiles {
    pub(super) fn read(options: &Options) -> Result<Self> {
        let paths = |given: &[String], variables, usual: &str| match given {
            [] => vec![env::first(variables).unwrap_or_else(|| usual.into())],
            _ => given.to_vec(),
        };
        let mut sections = BTreeMap::<String, Section>::new();
        let mut merge = |name, section: Section| sections.entry(name).or_default().0.extend(section.0);
        for path in paths(&options.config_files, &["AWS_SHARED_CONFIG_FILE", "AWS_CONFIG_FILE"], "~/.aws/config") {
            let mut file = parse(&text(&path)?);
            if let Some(default) = file.remove("default") {
                file.entry("profile default".into()).or_insert(default);
            }
            file.into_iter().for_each(|(name, section)| merge(name, section));
        }
        for path in paths(&options.credentials_files, &["AWS_SHARED_CREDENTIALS_FILE"], "~/.aws/credentials") {
            parse(&text(&path)?).into_iter().for_each(|(name, section)| merge(format!("profile {name}"), section));
        }
        let named = options.profile.clone().or_else(|| env::text("AWS_PROFILE"));
        let profiles = Self { sections, named: named.clone().or_else(|| env::text("AWS_DEFAULT_PROFILE")) };
        // Even where keys come from elsewhere, the profile may have been meant to say where the bucket is.
        named.map(|name| profiles.section("profile", &name)).transpose()?;
        Ok(profiles)
    }

    pub(super) fn section(&self, kind: &str, name: &str) -> Result<&Section> {
        self.sections.get(&format!("{kind} {name}")).ok_or_else(|| {
            Diagnostic::error(format!("failed to get shared config {kind}, {name}"))
                .detail("Neither the AWS config file nor the credentials file has it. Add it, or name another.")
                .into()
        })
    }

    /// Empty if the files lack it.
    pub(super) fn current(&self) -> &Section {
        static EMPTY: Section = Section(BTreeMap::new());
        self.section("profile", self.named.as_deref().unwrap_or("default")).unwrap_or(&EMPTY)
    }

    pub(super) fn endpoint(&self, service: &str) -> Result<Option<&str>> {
        let services = self.current().get("services").map(|name| self.section("services", name)).transpose()?;
        let own = services.and_then(|services| services.get(&format!("{service}.endpoint_url")));
        Ok(own.or(self.current().get("endpoint_url")))
    }
}

/// A file that is not there is passed over, as is one that belongs to another user of the machine.
fn text(path: &str) -> Result<String> {
    let path = env::expand_home(&expand_variables(path));
    match sys::disk::read_text(&path) {
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(Error::caused(format!("reading {}", path.display()), &error))
        }
        text => Ok(text.unwrap_or_default()),
    }
}

fn expand_variables(path: &str) -> String {
    let mut pieces = path.split('$');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |path, piece| {
        let bare = piece.split_at(piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len()));
        match piece.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or(bare) {
            ("", rest) => format!("{path}${rest}"),
            (name, rest) => format!("{path}{}{rest}", env::text(name).unwrap_or_default()),
        }
    })
}

/// Lines that are neither a heading nor a setting are passed over.
fn parse(text: &str) -> BTreeMap<String, Section> {
    let mut sections = BTreeMap::<String, Section>::new();
    let (mut heading, mut parent) = (String::new(), None);
    for line in text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        let comment = [" #", " ;", "\t#", "\t;"].iter().filter_map(|start| line.find(start)).min();
        let content = line[..comment.unwrap_or(line.len())].trim();
        if let Some((name, _)) = content.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            (heading, parent) = (name.split_whitespace().collect::<Vec<_>>().join(" "), None);
            sections.entry(heading.clone()).or_default();
        } else if let Some((key, value)) = content.split_once(['=', ':']) {
            let (mut key, value) = (key.trim().to_lowercase(), unquoted(value.trim()));
            match parent.as_ref().filter(|_| line.starts_with([' ', '\t'])) {
                Some(parent) => key = format!("{parent}.{key}"),
                None => parent = value.is_empty().then(|| key.clone()),
            }
            sections.entry(heading.clone()).or_default().0.insert(key, value.into());
        }
    }
    sections
}

fn unquoted(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    inside('"').or(inside('\'')).unwrap_or(value)
}

#[test]
fn settings_are_found_however_they_are_laid_out() {
    let text =
        "stray\r[ profile  a ] ; note\r\n  Key: 'one' # note\nurl = http://h/#x\n#key = no\ns3 =\n\turl = two\nlast=3";
    let settings = &parse(text)["profile a"].0;
    let expected = [("key", "one"), ("last", "3"), ("s3", ""), ("s3.url", "two"), ("url", "http://h/#x")];
    assert_eq!(Vec::from_iter(settings.iter().map(|(key, value)| (&**key, &**value))), expected);
}
