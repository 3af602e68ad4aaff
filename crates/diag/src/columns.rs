//! Columns on lines of any length.

use unicode_segmentation::UnicodeSegmentation;

/// In bytes: how far a count of columns may have to go.
pub(crate) const STRIDE: usize = 256;

/// Places along the long lines of a text, each as its byte and the columns before it, from which to count on.
pub(crate) fn milestones(text: &str, line_starts: &[usize]) -> Vec<(usize, usize)> {
    let mut milestones = Vec::new();
    let ends = line_starts.iter().skip(1).copied().chain([text.len()]);
    for (&start, end) in line_starts.iter().zip(ends).filter(|&(start, end)| end - start > STRIDE) {
        let mut last = 0;
        for (column, (offset, _)) in text[start..end].grapheme_indices(true).enumerate() {
            if offset - last >= STRIDE {
                milestones.push((start + offset, column));
                last = offset;
            }
        }
    }
    milestones
}
