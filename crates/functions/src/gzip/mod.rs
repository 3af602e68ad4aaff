//! Gzip that gives the same bytes as Terraform's.
//!
//! The result of `base64gzip` is stored in resource arguments such as an instance's user data, where any other valid
//! compression of the same text would plan a replacement. No crate makes the choices that Go's compressor does.

mod block;
mod huffman;
mod matcher;

use block::BitWriter;

/// No name, no time, and an unknown operating system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

pub(crate) fn compress(input: &[u8]) -> Vec<u8> {
    let mut out = BitWriter::after(HEADER.to_vec());
    matcher::split_into_blocks(input, |tokens, source| block::write(&mut out, tokens, source));
    // Terraform flushes before it closes, and each leaves an empty block.
    block::write_stored(&mut out, &[], false);
    block::write_stored(&mut out, &[], true);
    [out.into_bytes(), crc32fast::hash(input).to_le_bytes().into(), (input.len() as u32).to_le_bytes().into()].concat()
}
