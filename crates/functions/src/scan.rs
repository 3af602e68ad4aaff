//! Taking pieces off the front of a text, for the small parsers of this crate.

pub(crate) trait Scan<'a> {
    /// Takes the prefix if it is there, and says whether it was.
    fn take(&mut self, prefix: &str) -> bool;

    /// Takes the next character if it passes the test.
    fn take_if(&mut self, test: impl FnOnce(char) -> bool) -> Option<char>;

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str;

    fn take_any(&mut self) -> Option<char> {
        self.take_if(|_| true)
    }

    fn take_digits(&mut self) -> &'a str {
        self.take_while(|next| next.is_ascii_digit())
    }

    /// Takes what comes before `end`, and `end` too. Without an `end`, it takes nothing.
    fn take_until(&mut self, end: &str) -> Option<&'a str>;
}

impl<'a> Scan<'a> for &'a str {
    fn take(&mut self, prefix: &str) -> bool {
        self.strip_prefix(prefix).map(|rest| *self = rest).is_some()
    }

    fn take_if(&mut self, test: impl FnOnce(char) -> bool) -> Option<char> {
        let next = self.chars().next().filter(|&next| test(next))?;
        *self = &self[next.len_utf8()..];
        Some(next)
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, *self) = self.split_at(self.len() - self.trim_start_matches(test).len());
        taken
    }

    fn take_until(&mut self, end: &str) -> Option<&'a str> {
        let taken;
        (taken, *self) = self.split_once(end)?;
        Some(taken)
    }
}
