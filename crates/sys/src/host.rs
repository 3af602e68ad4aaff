//! Who is running this process, and where.

use crate::env;

/// `USER@HOST`, by which people can tell whose run this is.
pub fn user_at_host() -> String {
    // `whoami` knows only the password file, which lacks the user of many a container.
    let user = whoami::username().ok().or_else(|| env::text("USER")).or_else(|| env::text("LOGNAME"));
    let user = user.unwrap_or_else(|| rustix::process::getuid().as_raw().to_string());
    format!("{user}@{}", rustix::system::uname().nodename().to_string_lossy())
}

/// Random bytes that last until the machine restarts, and are on no disk. Empty where the system has none.
pub fn boot_id() -> Vec<u8> {
    crate::os::boot_id()
}
