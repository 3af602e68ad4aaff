//! Finding files by a pattern of `*`, `**`, `?`, `[a-z]` and `{a,b}`.

use std::ops::RangeInclusive;
use std::path::Path;
use std::{fs, io};

use crate::scan::Scan;
use crate::{Error, file, limits};

const MAX_ALTERNATIVES: usize = 10_000;

/// The regular files under `directory` that match, as paths relative to it.
pub(crate) fn find(directory: &Path, pattern: &str) -> Result<Vec<String>, Error> {
    let mut search = Search { directory, found: Vec::new(), ancestors: Vec::new() };
    for pattern in expand_braces(pattern)? {
        let parts: Option<Vec<Part>> = file::clean(&format!("./{pattern}")).split('/').map(Part::parse).collect();
        search.visit("", &parts.ok_or_else(malformed)?)?;
    }
    Ok(search.found)
}

fn malformed() -> Error {
    Error::new("the pattern is malformed: a bracket or brace is not closed, or it ends in a backslash")
}

fn expand_braces(pattern: &str) -> Result<Vec<String>, Error> {
    let (mut pending, mut plain) = (vec![pattern.to_owned()], Vec::new());
    while let Some(pattern) = pending.pop() {
        match first_braces(&pattern)?.as_slice() {
            cuts @ [open, .., close] => pending.extend(
                cuts.windows(2)
                    .map(|cut| [&pattern[..*open], &pattern[cut[0] + 1..cut[1]], &pattern[close + 1..]].concat()),
            ),
            _ => plain.push(pattern),
        }
        if pending.len() + plain.len() > MAX_ALTERNATIVES {
            return Err(Error::new(format!("the pattern exceeds the limit of {MAX_ALTERNATIVES} alternatives")));
        }
    }
    Ok(plain)
}

/// Where the first `{`, its commas and its `}` stand; nothing if there is no brace.
fn first_braces(pattern: &str) -> Result<Vec<usize>, Error> {
    let (mut cuts, mut depth, mut in_class) = (Vec::new(), 0usize, false);
    let mut bytes = pattern.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'[' | b']' => in_class = byte == b'[',
            _ if in_class => {}
            b'{' => {
                cuts.extend((depth == 0).then_some(index));
                depth += 1;
            }
            b',' if depth == 1 => cuts.push(index),
            b'}' if depth == 1 => return Ok([cuts, vec![index]].concat()),
            b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    if depth == 0 { Ok(cuts) } else { Err(malformed()) }
}

/// What lies between two slashes of a pattern.
enum Part {
    AnyDepth,
    Literal(String),
    Wildcard(Vec<Piece>),
}

enum Piece {
    Star,
    Character(char),
    Class { negated: bool, ranges: Vec<RangeInclusive<char>> },
}

impl Part {
    fn parse(text: &str) -> Option<Part> {
        if text == "**" {
            return Some(Part::AnyDepth);
        }
        let (mut pieces, mut rest) = (Vec::new(), text);
        while let Some(character) = rest.take_any() {
            pieces.push(match character {
                '*' => Piece::Star,
                '?' => Piece::Class { negated: true, ranges: Vec::new() },
                '[' => parse_class(&mut rest)?,
                '\\' => Piece::Character(rest.take_any()?),
                _ => Piece::Character(character),
            });
        }
        let literal =
            pieces.iter().map(|piece| if let Piece::Character(character) = piece { Some(*character) } else { None });
        Some(literal.collect::<Option<String>>().map_or(Part::Wildcard(pieces), Part::Literal))
    }
}

fn parse_class(rest: &mut &str) -> Option<Piece> {
    let member = |rest: &mut &str| match rest.take_any()? {
        '\\' => rest.take_any(),
        '-' | ']' => None,
        character => Some(character),
    };
    let (negated, mut ranges) = (rest.take("^"), Vec::new());
    while ranges.is_empty() || !rest.take("]") {
        let low = member(rest)?;
        ranges.push(low..=if rest.take("-") { member(rest)? } else { low });
    }
    Some(Piece::Class { negated, ranges })
}

fn is_match(pieces: &[Piece], name: &str) -> bool {
    let name: Vec<char> = name.chars().collect();
    let (mut piece, mut position, mut last_star) = (0, 0, None);
    while let Some(character) = name.get(position) {
        let matched = match pieces.get(piece) {
            Some(Piece::Star) => {
                piece += 1;
                last_star = Some((piece, position));
                continue;
            }
            Some(Piece::Character(wanted)) => wanted == character,
            Some(Piece::Class { negated, ranges }) => ranges.iter().any(|range| range.contains(character)) != *negated,
            None => false,
        };
        (piece, position) = match &mut last_star {
            _ if matched => (piece + 1, position + 1),
            Some((after_star, resume)) => {
                *resume += 1;
                (*after_star, *resume)
            }
            None => return false,
        };
    }
    pieces[piece..].iter().all(|piece| matches!(piece, Piece::Star))
}

struct Search<'a> {
    directory: &'a Path,
    found: Vec<String>,
    /// The directories that a `**` is inside, so that a link back to one of them is not followed for ever.
    ancestors: Vec<(sys::disk::Identity, usize)>,
}

impl Search<'_> {
    fn visit(&mut self, relative: &str, parts: &[Part]) -> Result<(), Error> {
        let path = if relative.is_empty() { self.directory.to_owned() } else { self.directory.join(relative) };
        // What cannot be read is not taken for absent, since a plan would then destroy what was made from it.
        let unreadable = |error: io::Error| {
            Error::new(format!("cannot read {}: {error}", cty::text::quote(&path.to_string_lossy())))
        };
        let metadata = match fs::metadata(&path) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(unreadable(error)),
            Err(_) => return Ok(()),
        };
        let child = |name: &str| if relative.is_empty() { name.to_owned() } else { format!("{relative}/{name}") };
        let names = || {
            let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
            fs::read_dir(&path)
                .and_then(|entries| entries.map(name).collect::<io::Result<Vec<_>>>())
                .map_err(unreadable)
        };
        let identity = (sys::disk::identity(&metadata), parts.len());
        match parts {
            [] if metadata.is_file() => self.found.push(relative.to_owned()),
            [Part::Literal(name), rest @ ..] => self.visit(&child(name), rest)?,
            [Part::Wildcard(pieces), rest @ ..] if metadata.is_dir() => {
                names()?
                    .iter()
                    .filter(|name| is_match(pieces, name))
                    .try_for_each(|name| self.visit(&child(name), rest))?;
            }
            [Part::AnyDepth, rest @ ..] if metadata.is_dir() && !self.ancestors.contains(&identity) => {
                self.visit(relative, rest)?;
                self.ancestors.push(identity);
                for name in names()? {
                    if rest.is_empty() {
                        self.visit(&child(&name), rest)?;
                    }
                    self.visit(&child(&name), parts)?;
                }
                self.ancestors.pop();
            }
            _ => {}
        }
        limits::check_elements(self.found.len())
    }
}
