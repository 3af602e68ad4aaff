//! Writing one block of RFC 1951, in whichever of its three forms is shortest.

use super::huffman::Code;
use super::matcher::Token;

const END_OF_BLOCK: usize = 256;
const LENGTH_CODE_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

pub(super) struct BitWriter {
    bytes: Vec<u8>,
    pending: usize,
    pending_bits: usize,
}

impl BitWriter {
    pub(super) fn after(bytes: Vec<u8>) -> BitWriter {
        BitWriter { bytes, pending: 0, pending_bits: 0 }
    }

    /// The last block is a stored one, which ends on a whole byte.
    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    fn bits(&mut self, value: usize, count: usize) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += count;
        while self.pending_bits >= 8 {
            self.bytes.push(self.pending as u8);
            (self.pending, self.pending_bits) = (self.pending >> 8, self.pending_bits - 8);
        }
    }

    fn symbol(&mut self, code: &Code, symbol: Symbol) {
        self.bits(code.bits[symbol.number].into(), code.lengths[symbol.number].into());
        self.bits(symbol.extra, symbol.extra_bits);
    }
}

/// A symbol of one of the alphabets, and the bits that follow its code.
#[derive(Clone, Copy)]
struct Symbol {
    number: usize,
    extra: usize,
    extra_bits: usize,
}

impl Symbol {
    fn plain(number: usize) -> Symbol {
        Symbol { number, extra: 0, extra_bits: 0 }
    }

    /// Lengths and distances are written like floats, with `mantissa_bits` bits of the value in the symbol.
    fn ranged(first: usize, value: usize, mantissa_bits: usize) -> Symbol {
        let extra_bits = (value.max(1).ilog2() as usize).saturating_sub(mantissa_bits);
        Symbol {
            number: first + (extra_bits << mantissa_bits) + (value >> extra_bits),
            extra: value % (1 << extra_bits),
            extra_bits,
        }
    }

    /// The token's literal or length, and its distance.
    fn of(token: &Token) -> (Symbol, Option<Symbol>) {
        match token {
            Token::Literal(byte) => (Symbol::plain(usize::from(*byte)), None),
            Token::Repeat(repeat) => {
                let length =
                    if repeat.length == 258 { Symbol::plain(285) } else { Symbol::ranged(257, repeat.length - 3, 2) };
                (length, Some(Symbol::ranged(0, repeat.distance - 1, 1)))
            }
        }
    }
}

/// How often each symbol occurs, and the extra bits of all together.
fn count(symbols: impl Iterator<Item = Symbol>, alphabet: usize) -> (Vec<usize>, usize) {
    let (mut frequencies, mut extra_bits) = (vec![0; alphabet], 0);
    for symbol in symbols {
        frequencies[symbol.number] += 1;
        extra_bits += symbol.extra_bits;
    }
    (frequencies, extra_bits)
}

pub(super) fn write_stored(out: &mut BitWriter, bytes: &[u8], is_last: bool) {
    out.bits(is_last.into(), 3);
    out.bits(0, (8 - out.pending_bits) % 8);
    out.bits(bytes.len(), 16);
    out.bits(bytes.len() ^ 0xffff, 16);
    out.bytes.extend_from_slice(bytes);
}

pub(super) fn write(out: &mut BitWriter, tokens: &[Token], source: Option<&[u8]>) {
    let symbols: Vec<_> = tokens.iter().map(Symbol::of).chain([(Symbol::plain(END_OF_BLOCK), None)]).collect();
    let (literals, length_extras) = count(symbols.iter().map(|pair| pair.0), 286);
    let (mut distances, distance_extras) = count(symbols.iter().filter_map(|pair| pair.1), 30);
    if distances.iter().all(|&frequency| frequency == 0) {
        distances[0] = 1;
    }
    let cost =
        |codes: &[Code; 2]| 3 + codes[0].cost(&literals) + codes[1].cost(&distances) + length_extras + distance_extras;
    let fixed_literals = [vec![8; 144], vec![9; 112], vec![7; 24], vec![8; 8]].concat();
    let fixed = [fixed_literals, vec![5; 30]].map(Code::with_lengths);
    let dynamic = [&literals, &distances].map(|frequencies| Code::optimal(frequencies, 15));
    let header = Header::describing(&dynamic);
    let (fixed_cost, dynamic_cost) = (cost(&fixed), cost(&dynamic) + header.cost);
    if let Some(bytes) =
        source.filter(|bytes| bytes.len() <= 0xffff && (bytes.len() + 5) * 8 < fixed_cost.min(dynamic_cost))
    {
        return write_stored(out, bytes, false);
    }
    let [literal_code, distance_code] = if dynamic_cost < fixed_cost {
        header.write(out, &dynamic);
        dynamic
    } else {
        out.bits(0b010, 3);
        fixed
    };
    for (literal, distance) in symbols {
        out.symbol(&literal_code, literal);
        distance.into_iter().for_each(|distance| out.symbol(&distance_code, distance));
    }
}

/// The description of a block's own codes.
struct Header {
    runs: Vec<Symbol>,
    code: Code,
    code_lengths: usize,
    cost: usize,
}

impl Header {
    fn describing(codes: &[Code; 2]) -> Header {
        let mut runs = Vec::new();
        for run in [codes[0].used_lengths(), codes[1].used_lengths()].concat().chunk_by(|a, b| a == b) {
            push_run(&mut runs, run[0].into(), run.len());
        }
        let (frequencies, extra_bits) = count(runs.iter().copied(), LENGTH_CODE_ORDER.len());
        let code = Code::optimal(&frequencies, 7);
        let code_lengths =
            LENGTH_CODE_ORDER.iter().rposition(|&symbol| frequencies[symbol] > 0).unwrap_or(0).max(3) + 1;
        Header { cost: 14 + 3 * code_lengths + code.cost(&frequencies) + extra_bits, runs, code, code_lengths }
    }

    fn write(&self, out: &mut BitWriter, codes: &[Code; 2]) {
        out.bits(0b100, 3);
        out.bits(codes[0].used_lengths().len() - 257, 5);
        out.bits(codes[1].used_lengths().len() - 1, 5);
        out.bits(self.code_lengths - 4, 4);
        LENGTH_CODE_ORDER[..self.code_lengths].iter().for_each(|&symbol| out.bits(self.code.lengths[symbol].into(), 3));
        self.runs.iter().for_each(|&run| out.symbol(&self.code, run));
    }
}

fn push_run(runs: &mut Vec<Symbol>, length: usize, mut count: usize) {
    if length > 0 {
        runs.push(Symbol::plain(length));
        count -= 1;
    }
    while count >= 3 {
        let (number, least, extra_bits) = match (length, count) {
            (0, 11..) => (18, 11, 7),
            (0, _) => (17, 3, 3),
            _ => (16, 3, 2),
        };
        let extra = (count - least).min((1 << extra_bits) - 1);
        runs.push(Symbol { number, extra, extra_bits });
        count -= least + extra;
    }
    runs.extend(std::iter::repeat_n(Symbol::plain(length), count));
}
