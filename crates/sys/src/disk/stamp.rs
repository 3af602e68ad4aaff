//! Tells whether a file has changed, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Bytes that differ after any change to a settled file. They take in its ctime, which no program can set, so putting
/// its size and mtime back does not bring them back.
pub fn stamp(file: &Metadata) -> impl Iterator<Item = u8> {
    let identity = [file.dev(), file.ino(), file.size()];
    let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    identity.into_iter().flat_map(u64::to_le_bytes).chain(times.into_iter().flat_map(i64::to_le_bytes))
}

/// File clocks move in ticks, so a file changed just now could change again and keep its [`stamp`].
pub fn is_settled(file: &Metadata, now: SystemTime) -> bool {
    let (Ok(seconds), Ok(nanoseconds)) = (file.ctime().try_into(), file.ctime_nsec().try_into()) else { return false };
    let tick = Duration::from_millis(if nanoseconds == 0 { 3000 } else { 100 });
    let age = now.duration_since(UNIX_EPOCH).ok().and_then(|now| now.checked_sub(Duration::new(seconds, nanoseconds)));
    age.is_some_and(|age| age > tick)
}
