//! Blanks known secrets in text that other programs wrote.

/// A shorter secret would blot out ordinary words, and so give itself away.
const SHORTEST: usize = 6;

/// Each line of each secret, longest first. A message may quote only some lines, or escape the breaks between them.
pub struct Secrets<'a>(Vec<&'a str>);

impl<'a> FromIterator<&'a str> for Secrets<'a> {
    fn from_iter<I: IntoIterator<Item = &'a str>>(secrets: I) -> Self {
        let lines = secrets.into_iter().flat_map(str::lines).map(str::trim);
        let mut lines: Vec<_> = lines.filter(|line| line.len() >= SHORTEST).collect();
        lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
        Self(lines)
    }
}

impl Secrets<'_> {
    pub fn redact(&self, text: &mut String) {
        for secret in &self.0 {
            if text.contains(secret) {
                *text = text.replace(secret, "<redacted>");
            }
        }
    }
}
