//! Prefix codes of limited length.

/// The length and the bits of each symbol's code; a length of zero means that the symbol has none.
pub(super) struct Code {
    pub(super) lengths: Vec<u8>,
    /// Reversed, ready to be written least significant bit first.
    pub(super) bits: Vec<u16>,
}

impl Code {
    /// The canonical code of RFC 1951.
    pub(super) fn with_lengths(lengths: Vec<u8>) -> Code {
        let (mut bits, mut next) = (vec![0; lengths.len()], 0u32);
        for length in 1..=15 {
            for symbol in (0..lengths.len()).filter(|&symbol| lengths[symbol] == length) {
                bits[symbol] = (next.reverse_bits() >> (32 - length)) as u16;
                next += 1;
            }
            next <<= 1;
        }
        Code { lengths, bits }
    }

    /// The cheapest code, found by package-merge. Where weights tie, a package goes before a symbol.
    pub(super) fn optimal(frequencies: &[usize], max_length: usize) -> Code {
        let mut symbols: Vec<usize> = (0..frequencies.len()).filter(|&symbol| frequencies[symbol] > 0).collect();
        symbols.sort_by_key(|&symbol| frequencies[symbol]);
        let mut levels: Vec<Vec<(usize, bool)>> = Vec::new();
        for _ in 0..max_length.min(symbols.len().max(2) - 1) {
            let packages = levels.last().into_iter().flat_map(|level| level.chunks_exact(2));
            let leaves = symbols.iter().map(|&symbol| (frequencies[symbol], true));
            let mut level: Vec<_> = packages.map(|pair| (pair[0].0 + pair[1].0, false)).chain(leaves).collect();
            level.sort_unstable();
            levels.push(level);
        }
        let (mut lengths, mut wanted) = (vec![0; frequencies.len()], 2 * symbols.len().max(2) - 2);
        for level in levels.iter().rev() {
            let leaves = level.iter().take(wanted).filter(|(_, is_leaf)| *is_leaf).count();
            symbols[..leaves].iter().for_each(|&symbol| lengths[symbol] += 1);
            wanted = 2 * (wanted - leaves);
        }
        Code::with_lengths(lengths)
    }

    /// How many bits the symbols take at these frequencies.
    pub(super) fn cost(&self, frequencies: &[usize]) -> usize {
        frequencies.iter().zip(&self.lengths).map(|(frequency, &length)| frequency * usize::from(length)).sum()
    }

    /// The lengths up to the last symbol that has a code.
    pub(super) fn used_lengths(&self) -> &[u8] {
        &self.lengths[..self.lengths.iter().rposition(|&length| length > 0).map_or(0, |last| last + 1)]
    }
}
