//! Keeping within a limit on address space, which counts the whole of each thread's stack, used or not.

use rustix::process::{Resource, getrlimit};

/// For the program, its first threads, and the heap, which is reserved a gibibyte at a time.
const KEPT_BACK: u64 = 3 << 29;

/// Sets aside address space for the stacks of threads, and says how many bytes. `None` means that there is no limit.
pub fn set_aside_for_stacks() -> Option<usize> {
    let limit = [Resource::As, Resource::Data].into_iter().filter_map(|kind| getrlimit(kind).current).min()?;
    // The C library would reserve 64 MiB for each new thread, up to eight times for each processor.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "no crate offers this setting")]
    // SAFETY: the call takes two numbers, and takes the allocator's lock to store them.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
    usize::try_from(limit.saturating_sub(KEPT_BACK).max(limit / 4)).ok()
}
