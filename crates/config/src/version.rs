//! Versions, and constraints on them.
//!
//! Terraform reads the same constraint text in two ways: [`Constraints`] for providers, and [`ModuleConstraints`] for
//! modules and `required_version`. They differ over prereleases, a leading `v` and `~>` with one number.

use std::cmp::Ordering;
use std::str::FromStr;
use std::{fmt, iter};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    /// Any further numbers, which only a module's version may have.
    further: Vec<u64>,
    /// What follows `-`; empty for a release.
    pub prerelease: String,
    /// What follows `+`.
    pub metadata: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Provider,
    Module,
}

impl Version {
    pub fn is_prerelease(&self) -> bool {
        !self.prerelease.is_empty()
    }

    /// Takes any count of numbers, with or without a leading `v`.
    pub fn of_module(text: &str) -> Result<Self, String> {
        Self::parse(text, Reading::Module).map(|(version, _)| version)
    }

    /// All of them, and then zeros without end.
    fn padded(&self) -> impl Iterator<Item = u64> {
        [self.major, self.minor, self.patch].into_iter().chain(self.further.iter().copied()).chain(iter::repeat(0))
    }

    fn compare_numbers(&self, other: &Self) -> Ordering {
        let count = 3 + self.further.len().max(other.further.len());
        self.padded().take(count).cmp(other.padded().take(count))
    }

    /// The order of releases, in which metadata plays no part.
    fn precedence(&self, other: &Self) -> Ordering {
        fn identifiers(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version.prerelease.split('.').map(|identifier| identifier.parse().map_err(|_| identifier))
        }
        self.compare_numbers(other)
            .then_with(|| other.is_prerelease().cmp(&self.is_prerelease()))
            .then_with(|| identifiers(self).cmp(identifiers(other)))
    }

    /// Also gives how many numbers were written.
    fn parse(text: &str, reading: Reading) -> Result<(Self, usize), String> {
        let text = text.strip_prefix('v').filter(|_| reading == Reading::Module).unwrap_or(text);
        let invalid = || format!("{text:?} is not a version, which is up to three numbers with dots, as in 1.2.0");
        let suffix = |text, separator| match str::split_once(text, separator) {
            None => Ok((text, String::new())),
            Some((before, suffix)) => {
                let valid =
                    |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
                if suffix.split('.').all(valid) { Ok((before, suffix.to_owned())) } else { Err(invalid()) }
            }
        };
        let (rest, metadata) = suffix(text, '+')?;
        let (rest, prerelease) = suffix(rest, '-')?;
        let written: Vec<u64> = rest.split('.').map(str::parse).collect::<Result<_, _>>().map_err(|_| invalid())?;
        let [major, minor, patch] = std::array::from_fn(|index| written.get(index).copied().unwrap_or(0));
        let further = written.get(3..).unwrap_or_default().to_vec();
        if reading == Reading::Provider && !further.is_empty() {
            return Err(invalid());
        }
        Ok((Self { major, minor, patch, further, prerelease, metadata }, written.len()))
    }
}

/// Takes one to three numbers, with or without a leading `v`.
impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text.strip_prefix('v').unwrap_or(text), Reading::Provider).map(|(version, _)| version)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.precedence(other).then_with(|| {
            (&self.metadata, &self.prerelease, &self.further).cmp(&(&other.metadata, &other.prerelease, &other.further))
        })
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        self.further.iter().try_for_each(|number| write!(f, ".{number}"))?;
        self.write_suffixes(f)
    }
}

impl Version {
    fn write_suffixes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffixes = [('-', &self.prerelease), ('+', &self.metadata)];
        suffixes.iter().filter(|(_, text)| !text.is_empty()).try_for_each(|(sign, text)| write!(f, "{sign}{text}"))
    }
}

/// In the order in which a lock file lists terms of the same version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Operator {
    Greater,
    GreaterOrEqual,
    Equal,
    /// `~> 1.2.3`, or a longer one, of which only the last number may grow.
    SameMinor,
    /// `~> 1.2`
    SameMajor,
    LessOrEqual,
    Less,
    NotEqual,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    version: Version,
    operator: Operator,
}

impl Term {
    /// Also gives how many numbers were written.
    fn parse(text: &str, reading: Reading) -> Result<(Self, usize), String> {
        let text = text.trim();
        let (symbol, rest) = text.split_at(text.find(|c| !"<>=!~".contains(c)).unwrap_or(text.len()));
        let (version, written) = Version::parse(rest.trim_start(), reading)?;
        let operator = match symbol {
            "" | "=" => Operator::Equal,
            "!=" => Operator::NotEqual,
            ">" => Operator::Greater,
            ">=" => Operator::GreaterOrEqual,
            "<" => Operator::Less,
            "<=" => Operator::LessOrEqual,
            "~>" if written >= 3 => Operator::SameMinor,
            "~>" => Operator::SameMajor,
            _ => return Err(format!("{symbol} is not one of the operators =, !=, >, >=, <, <= and ~>")),
        };
        Ok((Self { version, operator }, written))
    }

    fn allows(&self, version: &Version) -> bool {
        let order = version.precedence(&self.version);
        match self.operator {
            Operator::Equal => order.is_eq(),
            Operator::NotEqual => order.is_ne(),
            Operator::Greater => order.is_gt(),
            Operator::GreaterOrEqual => order.is_ge(),
            Operator::Less => order.is_lt(),
            Operator::LessOrEqual => order.is_le(),
            Operator::SameMinor => {
                let fixed = 2 + self.version.further.len();
                order.is_ge() && version.padded().take(fixed).eq(self.version.padded().take(fixed))
            }
            Operator::SameMajor => order.is_ge() && version.major == self.version.major,
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = match self.operator {
            Operator::Equal => "",
            Operator::NotEqual => "!= ",
            Operator::Greater => "> ",
            Operator::GreaterOrEqual => ">= ",
            Operator::Less => "< ",
            Operator::LessOrEqual => "<= ",
            Operator::SameMinor => "~> ",
            Operator::SameMajor => {
                write!(f, "~> {}.{}", self.version.major, self.version.minor)?;
                return self.version.write_suffixes(f);
            }
        };
        write!(f, "{symbol}{}", self.version)
    }
}

/// Constraints on a provider's version, all of which must hold. `Display` gives the form that lock files have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraints(Vec<Term>);

impl Constraints {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, other: &Constraints) {
        self.0.extend_from_slice(&other.0);
        self.0.sort();
        self.0.dedup();
    }

    /// A prerelease is allowed only where it is named exactly.
    pub fn allows(&self, version: &Version) -> bool {
        let named = || self.0.iter().any(|term| term.operator == Operator::Equal);
        self.0.iter().all(|term| term.allows(version)) && (!version.is_prerelease() || named())
    }
}

impl FromStr for Constraints {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut constraints = Self::default();
        if !text.trim().is_empty() {
            let terms = text.split(',').map(|term| Term::parse(term, Reading::Provider).map(|(term, _)| term));
            constraints.extend(&Self(terms.collect::<Result<_, _>>()?));
        }
        Ok(constraints)
    }
}

impl fmt::Display for Constraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Term::to_string).collect::<Vec<_>>().join(", "))
    }
}

/// Constraints on the version of a module or of Terraform. `Display` gives them as they were written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModuleConstraints {
    terms: Vec<Term>,
    text: String,
}

impl ModuleConstraints {
    /// Whether it allows one of these releases of an engine.
    pub(crate) fn allows_any(&self, releases: &[&str]) -> bool {
        releases.iter().flat_map(|release| release.parse()).any(|release| self.allows(&release))
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// A range takes in a prerelease only if its own bound is a prerelease of the same version.
    pub fn allows(&self, version: &Version) -> bool {
        self.terms.iter().all(|term| {
            let comparable = match term.operator {
                Operator::Equal | Operator::NotEqual => true,
                _ if version.is_prerelease() => {
                    term.version.is_prerelease() && term.version.compare_numbers(version).is_eq()
                }
                Operator::SameMinor | Operator::SameMajor => !term.version.is_prerelease(),
                _ => true,
            };
            comparable && term.allows(version)
        })
    }

    /// Whether installing may choose this version. It chooses a prerelease only where that is named exactly.
    pub fn selects(&self, version: &Version) -> bool {
        self.allows(version)
            && (!version.is_prerelease() || self.terms.iter().any(|term| term.operator == Operator::Equal))
    }

    pub(crate) fn names_prerelease(&self) -> bool {
        self.terms.iter().any(|term| term.version.is_prerelease())
    }
}

impl FromStr for ModuleConstraints {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let terms = text.split(',').map(|term| match Term::parse(term, Reading::Module)? {
            // `~> 1` lets its last number grow like any other, so it has no upper bound.
            (Term { version, operator: Operator::SameMajor }, 1) => {
                Ok(Term { version, operator: Operator::GreaterOrEqual })
            }
            (term, _) => Ok(term),
        });
        Ok(Self { terms: terms.collect::<Result<_, String>>()?, text: text.to_owned() })
    }
}

impl fmt::Display for ModuleConstraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSIONS: [&str; 8] =
        ["0.9.0", "1.0.0-beta.2", "1.0.0-beta.10", "1.0.0", "1.2.0", "1.2.10", "1.10.0", "2.0.0"];

    fn allowed(allows: impl Fn(&Version) -> bool) -> String {
        VERSIONS.into_iter().filter(|version| allows(&version.parse().unwrap())).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn versions_are_ordered_by_number() {
        assert!(VERSIONS.map(|version| version.parse::<Version>().unwrap()).is_sorted_by(|a, b| a < b));
        for text in ["", "1.", "1.2.3.4", "1.x", "1.0.0-", "1.0.0beta", "99999999999999999999"] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_two_readings_of_a_constraint() {
        for (text, provider, module) in [
            ("~> 1.2.0", "1.2.0 1.2.10", "1.2.0 1.2.10"),
            ("~> 1.2, != 1.2.10", "1.2.0 1.10.0", "1.2.0 1.10.0"),
            ("~> 1", "1.0.0 1.2.0 1.2.10 1.10.0", "1.0.0 1.2.0 1.2.10 1.10.0 2.0.0"),
            ("< 1.2", "0.9.0 1.0.0", "0.9.0 1.0.0"),
            ("1.0.0-beta.2", "1.0.0-beta.2", "1.0.0-beta.2"),
            ("> 1.0.0-beta.2, < 1.0.0-rc", "", "1.0.0-beta.10"),
        ] {
            let (for_provider, for_module) =
                (text.parse::<Constraints>().unwrap(), text.parse::<ModuleConstraints>().unwrap());
            assert_eq!(allowed(|version| for_provider.allows(version)), provider, "{text}");
            assert_eq!(allowed(|version| for_module.allows(version)), module, "{text}");
        }
    }

    #[test]
    fn constraints_print_as_lock_files_have_them() {
        let constraints: Constraints = "<2, ~>1.2,>= 1.2, =1.5, >=1.2.0".parse().unwrap();
        assert_eq!(constraints.to_string(), ">= 1.2.0, ~> 1.2, 1.5.0, < 2.0.0");
    }
}
