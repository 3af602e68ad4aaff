//! How much one call may generate.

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
        return Err(Error::new(format!("the result would exceed the limit of {} MiB", MAX_STRING_BYTES >> 20)));
    }
    Ok(())
}
