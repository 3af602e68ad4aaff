//! Reads a text in each of the ways in which a program may have encoded a secret.
//!
//! Encoders differ in what they escape, and one message may pass through several. Undoing them finds every spelling,
//! where a list of encoded secrets would hold only some.

use std::ops::Range;

use super::Voice;
use super::index::{Index, is_meant};

/// As for JSON that is quoted in a message that is logged as JSON.
const MOST_LAYERS: usize = 3;
/// Fewer bytes than this turn up by chance when ordinary words are read as base64.
const SHORTEST_PACKED: usize = 4;

/// Reads the escape that a text begins with, and gives what it stands for and its length.
type Escape = fn(&[u8]) -> Option<(Unit, usize)>;

/// Each with the byte that begins it.
const ESCAPES: [(u8, Escape); 3] = [(b'\\', backslash), (b'%', percent), (b'&', entity)];
/// A pair of surrogates in JSON.
const LONGEST_ESCAPE: usize = 12;

/// The bits in a digit, and a digit's value.
type Packing = (usize, fn(u8) -> Option<u32>);

const PACKINGS: [Packing; 2] = [(6, base64_digit), (4, |byte| char::from(byte).to_digit(16))];

enum Unit {
    Byte(u8),
    Char(char),
}

/// Bytes, each with the part of the original text that it came from.
#[derive(Default)]
struct Reading {
    bytes: Vec<u8>,
    origins: Vec<Range<usize>>,
}

pub(super) fn search(index: &Index, text: &str, voice: Voice) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    Reading::of(text.as_bytes()).search(index, voice, MOST_LAYERS, &mut found);
    found
}

/// Where the longest end of the text starts that more text could make into a secret, in any spelling.
pub(super) fn unfinished(index: &Index, text: &str) -> Option<usize> {
    let text = text.as_bytes();
    let begins_escape = |at: &usize| ESCAPES.iter().any(|(start, _)| text[*at] == *start);
    // The text may stop in the middle of an escape.
    let ends = (text.len().saturating_sub(LONGEST_ESCAPE)..text.len()).filter(begins_escape).chain([text.len()]);
    ends.filter_map(|end| Reading::of(&text[..end]).unfinished(index, MOST_LAYERS)).min()
}

impl Reading {
    fn of(text: &[u8]) -> Self {
        Self { bytes: text.into(), origins: (0..text.len()).map(|at| at..at + 1).collect() }
    }

    /// With one more layer of each kind of escape undone.
    fn inner(&self, layers: usize) -> Vec<Reading> {
        let escapes = ESCAPES.into_iter().filter(|(start, _)| layers > 0 && self.bytes.contains(start));
        escapes.filter_map(|(_, escape)| self.unescaped(escape)).collect()
    }

    fn unfinished(&self, index: &Index, layers: usize) -> Option<usize> {
        let plainly = |reading: &Reading| index.unfinished(&reading.bytes).map(|at| reading.origins[at].start);
        let mut starts = vec![plainly(self)];
        starts.extend(self.inner(layers).iter().map(|reading| reading.unfinished(index, layers - 1)));
        for packing @ (bits, digit) in PACKINGS {
            let run = self.bytes.iter().rposition(|&byte| digit(byte).is_none()).map_or(0, |at| at + 1);
            starts.extend(alignments(bits).map(|skip| {
                let mut reading = Reading::default();
                self.unpack(run + skip..self.bytes.len(), packing, &mut reading);
                plainly(&reading)
            }));
        }
        starts.into_iter().flatten().min()
    }

    fn search(&self, index: &Index, voice: Voice, layers: usize, found: &mut Vec<Range<usize>>) {
        index.scan(&self.bytes, |place| found.extend(is_meant(&self.bytes, &place, voice).then(|| self.origin(place))));
        let inner = self.inner(layers);
        inner.iter().for_each(|reading| reading.search(index, voice, layers - 1, found));
        if inner.is_empty() {
            for reading in PACKINGS.map(|packing| self.unpacked(packing)) {
                index.scan(&reading.bytes, |place| {
                    found.extend((place.len() >= SHORTEST_PACKED).then(|| reading.origin(place)));
                });
            }
        }
    }

    fn origin(&self, place: Range<usize>) -> Range<usize> {
        let (first, last) = (&self.origins[place.start], &self.origins[place.end - 1]);
        first.start.min(last.start)..first.end.max(last.end)
    }

    fn push(&mut self, bytes: &[u8], origin: Range<usize>) {
        self.bytes.extend(bytes);
        self.origins.resize(self.bytes.len(), origin);
    }

    /// `None` if there is no such escape in it.
    fn unescaped(&self, escape: Escape) -> Option<Reading> {
        let (mut reading, mut at) = (Reading::default(), 0);
        while let Some(&byte) = self.bytes.get(at) {
            let (unit, length) = escape(&self.bytes[at..]).unwrap_or((Unit::Byte(byte), 1));
            let origin = self.origin(at..at + length);
            match unit {
                Unit::Byte(byte) => reading.push(&[byte], origin),
                Unit::Char(character) => reading.push(character.encode_utf8(&mut [0; 4]).as_bytes(), origin),
            }
            at += length;
        }
        (reading.bytes.len() < self.bytes.len()).then_some(reading)
    }

    /// Each run of digits, from each place where a byte might start: no mark says where one does.
    fn unpacked(&self, packing @ (bits, digit): Packing) -> Reading {
        let (mut reading, mut start) = (Reading::default(), 0);
        for run in self.bytes.split(|&byte| digit(byte).is_none()) {
            for skip in alignments(bits).filter(|skip| run.len().saturating_sub(*skip) * bits >= SHORTEST_PACKED * 8) {
                self.unpack(start + skip..start + run.len(), packing, &mut reading);
                // No text has this byte, so no match spans two runs.
                reading.push(&[0xff], 0..0);
            }
            start += run.len() + 1;
        }
        reading
    }

    fn unpack(&self, run: Range<usize>, (bits, digit): Packing, into: &mut Reading) {
        let (mut pending, mut held) = (0, 0);
        for (at, value) in run.filter_map(|at| Some((at, digit(self.bytes[at])?))) {
            (pending, held) = (pending << bits | value, held + bits);
            if held >= 8 {
                held -= 8;
                into.push(&[(pending >> held) as u8], self.origin(at - 1..at + 1));
            }
        }
    }
}

/// The numbers of digits after which a byte may start.
fn alignments(bits: usize) -> Range<usize> {
    0..8 / (1 << bits.trailing_zeros())
}

fn base64_digit(byte: u8) -> Option<u32> {
    Some(u32::from(match byte {
        b'A'..=b'Z' => byte - b'A',
        b'a'..=b'z' => byte - b'a' + 26,
        b'0'..=b'9' => byte - b'0' + 52,
        b'+' | b'-' => 62,
        b'/' | b'_' => 63,
        _ => return None,
    }))
}

fn number(digits: Option<&[u8]>, radix: u32) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits?).ok()?, radix).ok()
}

/// As JSON, Go and most languages write strings.
fn backslash(text: &[u8]) -> Option<(Unit, usize)> {
    let hex = |digits| number(text.get(digits), 16);
    Some(match *text.strip_prefix(b"\\")?.first()? {
        b'x' => (Unit::Byte(hex(2..4)? as u8), 4),
        b'U' => (Unit::Char(char::from_u32(hex(2..10)?)?), 10),
        b'u' => match char::from_u32(hex(2..6)?) {
            Some(character) => (Unit::Char(character), 6),
            None => (Unit::Char(char::decode_utf16([hex(2..6)? as u16, hex(8..12)? as u16]).next()?.ok()?), 12),
        },
        other if other.is_ascii_punctuation() => (Unit::Byte(other), 2),
        letter => (Unit::Byte(7 + b"abtnvfr".iter().position(|&known| known == letter)? as u8), 2),
    })
}

fn percent(text: &[u8]) -> Option<(Unit, usize)> {
    Some((Unit::Byte(number(text.strip_prefix(b"%")?.get(..2), 16)? as u8), 3))
}

/// As XML and HTML write text.
fn entity(text: &[u8]) -> Option<(Unit, usize)> {
    let end = text.strip_prefix(b"&")?.iter().take(10).position(|&byte| byte == b';')? + 1;
    let character = match &text[1..end] {
        b"amp" => '&',
        b"lt" => '<',
        b"gt" => '>',
        b"quot" => '"',
        b"apos" => '\'',
        [b'#', b'x', digits @ ..] => char::from_u32(number(Some(digits), 16)?)?,
        name => char::from_u32(number(name.strip_prefix(b"#"), 10)?)?,
    };
    Some((Unit::Char(character), end + 1))
}
