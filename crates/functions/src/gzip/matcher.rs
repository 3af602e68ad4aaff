//! Finding repeats: lazy matching over hash chains, with the parameters of Go's default level.

const WINDOW: usize = 1 << 15;
const HASH_BITS: u32 = 17;
const MIN_MATCH: usize = 4;
const MAX_MATCH: usize = 258;
/// A match this long is taken without trying the next position.
const LAZY_LIMIT: usize = 16;
/// A match this long ends the search.
const GOOD_ENOUGH: usize = 128;
const MAX_CANDIDATES: usize = 128;
/// Further away than this, a match of the least length costs more than it saves.
const MAX_SHORT_DISTANCE: usize = 4096;
const TOKENS_PER_BLOCK: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(super) enum Token {
    Literal(u8),
    Repeat(Repeat),
}

#[derive(Clone, Copy)]
pub(super) struct Repeat {
    pub(super) length: usize,
    pub(super) distance: usize,
}

/// Positions are stored plus one, so that zero means none.
struct Chains<'a> {
    input: &'a [u8],
    latest: Vec<u32>,
    previous: Vec<u32>,
}

impl Chains<'_> {
    /// Records a position, and gives the last one whose next four bytes had the same hash.
    fn insert(&mut self, position: usize) -> Option<usize> {
        let word = u32::from_be_bytes(*self.input.get(position..)?.first_chunk()?);
        let slot = &mut self.latest[(word.wrapping_mul(0x1e35_a7bd) >> (32 - HASH_BITS)) as usize];
        let earlier = std::mem::replace(slot, position as u32 + 1);
        self.previous[position % WINDOW] = earlier;
        (earlier as usize).checked_sub(1)
    }

    fn longest(&self, position: usize, first: Option<usize>, floor: usize) -> Option<Repeat> {
        let ahead = &self.input[position..self.input.len().min(position + MAX_MATCH)];
        let next = |&candidate: &usize| {
            (self.previous[candidate % WINDOW] as usize).checked_sub(1).filter(|&next| next < candidate)
        };
        let candidates = std::iter::successors(first, next).take_while(|&candidate| candidate >= floor);
        let mut best: Option<Repeat> = None;
        for candidate in candidates.take(MAX_CANDIDATES) {
            let length = ahead.iter().zip(&self.input[candidate..]).take_while(|(a, b)| a == b).count();
            let distance = position - candidate;
            let least = if distance > MAX_SHORT_DISTANCE { MIN_MATCH + 1 } else { MIN_MATCH };
            if length >= least && best.is_none_or(|best| length > best.length) {
                best = Some(Repeat { length, distance });
                if length >= GOOD_ENOUGH.min(ahead.len()) {
                    break;
                }
            }
        }
        best
    }
}

/// Calls `write` with the tokens of each block, and with the bytes that they stand for if those may be stored as is.
pub(super) fn split_into_blocks(input: &[u8], mut write: impl FnMut(&[Token], Option<&[u8]>)) {
    let mut chains = Chains { input, latest: vec![0; 1 << HASH_BITS], previous: vec![0; WINDOW] };
    let (mut tokens, mut block_start) = (Vec::new(), 0);
    // Go compresses from a buffer of two windows, and forgets the older one when it needs more input.
    let mut buffer_start = 0;
    let mut search = |chains: &mut Chains<'_>, position: usize| {
        let buffer_end = buffer_start + 2 * WINDOW;
        if buffer_end < input.len() && buffer_end < position + MIN_MATCH + MAX_MATCH {
            buffer_start += WINDOW;
        }
        (chains.insert(position), buffer_start)
    };
    let (mut position, mut pending) = (0, None);
    while position < input.len() {
        let here = pending.take().unwrap_or_else(|| {
            let (first, oldest) = search(&mut chains, position);
            chains.longest(position, first, oldest.max(position.saturating_sub(WINDOW)))
        });
        let (first, oldest) = search(&mut chains, position + 1);
        let is_settled = here.is_some_and(|repeat: Repeat| repeat.length >= LAZY_LIMIT);
        let floor = oldest.max((position + 1).saturating_sub(WINDOW));
        let next = if is_settled { None } else { chains.longest(position + 1, first, floor) };
        match here.filter(|here| next.is_none_or(|next| next.length <= here.length)) {
            Some(repeat) => {
                tokens.push(Token::Repeat(repeat));
                (position + 2..position + repeat.length).for_each(|skipped| _ = chains.insert(skipped));
                position += repeat.length;
            }
            None => {
                tokens.push(Token::Literal(input[position]));
                (position, pending) = (position + 1, Some(next));
            }
        }
        if tokens.len() == TOKENS_PER_BLOCK || position == input.len() {
            write(&tokens, (block_start >= oldest).then(|| &input[block_start..position]));
            tokens.clear();
            block_start = position;
        }
    }
}
