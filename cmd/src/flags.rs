//! Options in the forms of Go's `flag` package, and those that several commands share.

use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// True when bare. A value is taken only after `=`.
    Switch,
    Text,
    Integer,
    Duration,
    OneOf(&'static [&'static str]),
}

pub(crate) struct Flag {
    pub name: &'static str,
    pub kind: Kind,
    /// What help shows after `=`.
    pub placeholder: &'static str,
    /// An option without help is accepted but not listed.
    pub help: &'static str,
}

impl Flag {
    pub(crate) const fn switch(name: &'static str, help: &'static str) -> Self {
        Self { name, kind: Kind::Switch, placeholder: "", help }
    }

    /// A switch that is on by default, which help shows as `-name=false`. Read it with [`Args::enabled`].
    pub(crate) const fn off_switch(name: &'static str, help: &'static str) -> Self {
        Self { name, kind: Kind::Switch, placeholder: "false", help }
    }

    pub(crate) const fn text(name: &'static str, placeholder: &'static str, help: &'static str) -> Self {
        Self { name, kind: Kind::Text, placeholder, help }
    }

    pub(crate) const fn integer(name: &'static str, help: &'static str) -> Self {
        Self { name, kind: Kind::Integer, placeholder: "N", help }
    }
}

/// [`crate::context::Context::can_prompt`] honours this.
pub(crate) const INPUT: &[Flag] = &[Flag::off_switch("input", "Fail where an answer would be asked for.")];

pub(crate) const LOCKING: &[Flag] = &[
    Flag::off_switch("lock", "Do not lock the state. This is unsafe if anyone else may use the same workspace."),
    Flag {
        name: "lock-timeout",
        kind: Kind::Duration,
        placeholder: "DURATION",
        help: "Keep trying for a held lock this long, such as 30s or 5m.",
    },
];

pub(crate) const VARIABLES: &[Flag] = &[
    Flag::text("var", "NAME=VALUE", "Set a variable of the root module. May be repeated."),
    Flag::text("var-file", "FILE", "Set variables from a file, after the automatically loaded ones. May be repeated."),
];

pub(crate) const PROVIDER_PARALLELISM: Flag = Flag::text(
    "provider-parallelism",
    "NAME=N",
    "Run at most N of this provider's operations at once, and leave them out of -parallelism. May be repeated.",
);

/// Every command takes these, so `TF_CLI_ARGS` can hold them. They are listed for those whose output is for people.
pub(crate) const DIAGNOSTICS: &[Flag] = &[
    Flag::switch("consolidate-errors", "Show only the first of the errors that have one summary."),
    Flag::off_switch("consolidate-warnings", "Show each of the warnings that have one summary."),
    Flag {
        name: "deprecation",
        kind: Kind::OneOf(&["module:all", "module:local", "module:none"]),
        placeholder: "module:local",
        help: "Warn only of what local modules have deprecated, or with module:none of nothing that modules have.",
    },
];

pub(crate) const CONCISE: Flag = Flag::switch("concise", "Print no lines of progress.");

pub(crate) const SHOW_SENSITIVE: Flag =
    Flag::switch("show-sensitive", "Print sensitive values instead of hiding them.");

pub(crate) const STATE_FILES: &[Flag] = &[
    Flag::text("state", "FILE", "Local backend only: use this state file."),
    Flag::text("state-out", "FILE", "Local backend only: write the new state here instead."),
    Flag::text("backup", "FILE", "Local backend only: keep the previous state here, or nowhere if FILE is \"-\"."),
];

/// Terraform takes it without effect in commands that plan nothing, so `TF_CLI_ARGS` can hold it.
pub(crate) const IDLE_TARGET: &[Flag] = &[Flag::text("target", "ADDRESS", "")];

pub(crate) const TEST_DIRECTORY: &[Flag] =
    &[Flag::text("test-directory", "DIR", "Look for test files here instead of in \"tests\".")];

/// Tuff does not compare its version with that of a workspace on a server, so there is nothing for it to do.
pub(crate) const IGNORE_REMOTE_VERSION: &[Flag] = &[Flag::switch("ignore-remote-version", "")];

/// A parsed command line. Every value has been checked against its option's kind.
#[derive(Debug, Default)]
pub(crate) struct Args {
    options: Vec<(&'static str, String)>,
    /// What follows the options.
    pub operands: Vec<String>,
}

impl Args {
    /// Reads options up to the first operand or `--`. After a mistake, the rest count as operands.
    pub(crate) fn parse(flags: &[&'static Flag], words: Vec<String>) -> (Self, Result<(), String>) {
        let mut args = Self::default();
        let mut words = words.into_iter();
        let mut result = Ok(());
        while let Some(word) = words.next() {
            if word == "--" {
                break;
            }
            if word == "-" || !word.starts_with('-') {
                args.operands.push(word);
                break;
            }
            match parse_option(flags, &word, &mut words) {
                Ok(option) => args.options.push(option),
                Err(problem) => {
                    result = Err(problem);
                    break;
                }
            }
        }
        args.operands.extend(words);
        (args, result)
    }

    /// For a command that gives a common option another meaning.
    pub(crate) fn without(&self, name: &str) -> Self {
        let options = self.options.iter().filter(|(given, _)| *given != name).cloned().collect();
        Self { options, operands: self.operands.clone() }
    }

    /// An operand that the command's arity guarantees; empty if there is none.
    pub(crate) fn operand(&self, position: usize) -> &str {
        self.operands.get(position).map_or("", String::as_str)
    }

    /// Every option with its value, in the order given.
    pub(crate) fn options(&self) -> impl DoubleEndedIterator<Item = (&'static str, &str)> {
        self.options.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// Each value of a repeatable option.
    pub(crate) fn all<'a>(&'a self, name: &str) -> impl DoubleEndedIterator<Item = &'a str> {
        debug_assert!(crate::commands::takes(name), "no command has the option -{name}");
        self.options().filter(move |(given, _)| *given == name).map(|(_, value)| value)
    }

    /// The last value given. As in Terraform, an empty one counts as none.
    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.all(name).next_back().filter(|value| !value.is_empty())
    }

    /// A switch, if it was given.
    pub(crate) fn boolean(&self, name: &str) -> Option<bool> {
        self.text(name).and_then(parse_bool)
    }

    /// A switch that is off by default.
    pub(crate) fn switch(&self, name: &str) -> bool {
        self.boolean(name).unwrap_or(false)
    }

    /// A switch that is on by default.
    pub(crate) fn enabled(&self, name: &str) -> bool {
        self.boolean(name).unwrap_or(true)
    }

    pub(crate) fn integer(&self, name: &str) -> Option<i64> {
        self.text(name).and_then(parse_integer)
    }

    pub(crate) fn duration(&self, name: &str) -> Option<Duration> {
        self.text(name).and_then(parse_duration)
    }
}

fn parse_option(
    flags: &[&'static Flag],
    word: &str,
    rest: &mut impl Iterator<Item = String>,
) -> Result<(&'static str, String), String> {
    let body = word.strip_prefix("--").or_else(|| word.strip_prefix('-')).unwrap_or(word);
    if body.starts_with(['-', '=']) {
        return Err(format!("bad flag syntax: {word}"));
    }
    let (name, value) = body.split_once('=').map_or((body, None), |(name, value)| (name, Some(value)));
    let Some(flag) = flags.iter().find(|flag| flag.name == name) else {
        let nearest = diag::suggest(name, flags.iter().map(|flag| flag.name));
        let hint = nearest.map(|name| format!(". Did you mean -{name}?")).unwrap_or_default();
        return Err(format!("flag provided but not defined: -{name}{hint}"));
    };
    let value = match value {
        Some(value) => value.to_owned(),
        None if flag.kind == Kind::Switch => "true".to_owned(),
        None => rest.next().ok_or_else(|| format!("flag needs an argument: -{name}"))?,
    };
    let expected = match flag.kind {
        Kind::Switch if parse_bool(&value).is_none() => "true or false",
        Kind::Integer if parse_integer(&value).is_none() => "a whole number",
        Kind::Duration if parse_duration(&value).is_none() => "a duration with a unit, such as 30s or 5m",
        Kind::OneOf(choices) if !choices.contains(&&*value) => &choices.join(" or "),
        _ => return Ok((flag.name, value)),
    };
    Err(format!("invalid value {value:?} for flag -{name}: expected {expected}"))
}

pub(crate) fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// Go's integer literals, where a prefix gives the base.
fn parse_integer(text: &str) -> Option<i64> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text).to_ascii_lowercase();
    let (radix, digits) = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((radix, digits.strip_prefix(prefix).filter(|rest| !rest.is_empty())?)))
        .unwrap_or((10, &digits));
    let magnitude = i64::try_from(u64::from_str_radix(digits, radix).ok()?).ok()?;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Go's durations, such as `1m30s`. A negative one is no time at all.
fn parse_duration(text: &str) -> Option<Duration> {
    functions::parse_duration(text).map(|duration| duration.to_std().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Args, String> {
        let flags: Vec<_> = LOCKING.iter().chain(VARIABLES).collect();
        let (args, result) = Args::parse(&flags, line.split(' ').map(String::from).collect());
        result.map(|()| args)
    }

    #[test]
    fn options_end_at_the_first_operand() {
        let args = parse("--var=a=1 -var b=2 -lock false -var c=3").unwrap();
        assert_eq!(args.all("var").collect::<Vec<_>>(), ["a=1", "b=2"]);
        assert!(args.switch("lock"));
        assert_eq!(args.operands, ["false", "-var", "c=3"]);
        assert_eq!(parse("-- -lock").unwrap().operands, ["-lock"]);
        assert_eq!(parse("- x").unwrap().operands, ["-", "x"]);
    }

    #[test]
    fn malformed_options_are_refused() {
        for line in ["-var", "---lock", "-=x", "-lock=maybe", "-lock=", "-lock-timeout=5", "-locks"] {
            assert!(parse(line).is_err(), "{line}");
        }
    }

    #[test]
    fn durations_and_integers_are_read_as_go_reads_them() {
        assert_eq!(parse_duration("1h1m.5s"), Some(Duration::from_millis(3_660_500)));
        assert_eq!(parse_duration("-3s"), Some(Duration::ZERO));
        for text in ["", "s", "1d", "1m3", "9999999h"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
        assert_eq!(["0", "010", "0x1F", "-7", "1.5"].map(parse_integer), [Some(0), Some(8), Some(31), Some(-7), None]);
    }
}
