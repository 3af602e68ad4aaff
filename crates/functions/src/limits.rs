//! How much one call may generate.

use cty::Value;

use crate::Error;

const MAX_ELEMENTS: usize = 10_000_000;
pub(crate) const MAX_STRING_BYTES: usize = 256 << 20;

pub(crate) fn check_elements(count: usize) -> Result<(), Error> {
    if count > MAX_ELEMENTS {
        return Err(Error::new(format!("the result would exceed the limit of {MAX_ELEMENTS} elements")));
    }
    Ok(())
}

pub(crate) fn check_bytes(count: usize) -> Result<(), Error> {
    if count > MAX_STRING_BYTES {
        return Err(Error::new(format!("the limit is {} MiB, and the result would exceed it", MAX_STRING_BYTES >> 20)));
    }
    Ok(())
}

/// Gathers newly made elements, and stops as soon as they exceed a limit together.
pub(crate) fn collect(items: impl Iterator<Item = Result<Value, Error>>) -> Result<Vec<Value>, Error> {
    let (mut count, mut bytes) = (0, 0);
    let mut within_limits = |item: Value| {
        (count, bytes) = (count + item.len().max(1), bytes + item.size().text());
        check_elements(count).and(check_bytes(bytes)).map(|()| item)
    };
    items.map(|item| item.and_then(&mut within_limits)).collect()
}
