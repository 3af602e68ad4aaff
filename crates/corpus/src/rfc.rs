//! The rules of `RFC.md`. The runner reads them from the document itself, so its selection cannot drift from it.

pub struct Rule {
    pub number: u32,
    pub is_required: bool,
    pub cases: Vec<String>,
}

/// A rule is a row of a table: its number, its text, and its cases in backquotes. An optional one opens with that word.
pub fn rules(document: &str) -> Vec<Rule> {
    let rule = |line: &str| {
        let (number, rest) = line.trim_end().strip_prefix('|')?.strip_suffix('|')?.split_once('|')?;
        let (text, cases) = rest.rsplit_once('|')?;
        Some(Rule {
            number: number.trim().parse().ok()?,
            is_required: !text.trim_start().starts_with("*Optional.*"),
            cases: cases.split('`').skip(1).step_by(2).map(String::from).collect(),
        })
    };
    document.lines().filter_map(rule).collect()
}
