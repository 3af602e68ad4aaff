//! Values as msgpack, the encoding of the plugin protocol and of saved plans. The encoder ignores marks.

mod decode;
mod encode;

pub use decode::decode;
pub use encode::encode;

/// The extension type of an unknown with refinements, and the keys of the map that it holds.
const REFINED_UNKNOWN: u8 = 12;
const IS_NULL: u8 = 1;
const PREFIX: u8 = 2;
const LOWER_BOUND: u8 = 3;
const UPPER_BOUND: u8 = 4;
const MIN_LENGTH: u8 = 5;
const MAX_LENGTH: u8 = 6;

/// Providers refuse refinements that take more bytes than this.
const MAX_REFINEMENTS_SIZE: usize = 1024;
