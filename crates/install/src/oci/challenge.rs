//! Reads a `WWW-Authenticate` header.

use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Challenge {
    Basic,
    /// A token is to be had from `realm`.
    Bearer {
        realm: String,
        service: Option<String>,
    },
}

impl Challenge {
    pub(super) fn parse(header: &str) -> Option<Self> {
        let (scheme, rest) = header.trim().split_once(' ').unwrap_or((header, ""));
        let mut parameters = parameters(rest);
        match scheme.to_lowercase().as_str() {
            "basic" => Some(Self::Basic),
            "bearer" => {
                Some(Self::Bearer { realm: parameters.remove("realm")?, service: parameters.remove("service") })
            }
            _ => None,
        }
    }
}

/// `name=value` or `name="value"`, with commas between.
fn parameters(text: &str) -> HashMap<String, String> {
    let (mut all, mut is_quoted, mut characters) = (vec![String::new()], false, text.chars());
    while let Some(character) = characters.next() {
        let last = all.len() - 1;
        match character {
            '"' => is_quoted = !is_quoted,
            ',' if !is_quoted => all.push(String::new()),
            '\\' if is_quoted => all[last].extend(characters.next()),
            _ => all[last].push(character),
        }
    }
    let pairs = all.iter().filter_map(|parameter| parameter.split_once('='));
    pairs.map(|(name, value)| (name.trim().to_lowercase(), value.trim().to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn quoted_values_survive(realm in r#"[a=,"\\:/é]{0,12}"#, service in "[a.]{1,5}") {
            let header = format!(r#"bearer scope="a:b:pull,push", Realm={realm:?},service={service}"#);
            prop_assert_eq!(Challenge::parse(&header), Some(Challenge::Bearer { realm, service: Some(service) }));
        }
    }
}
