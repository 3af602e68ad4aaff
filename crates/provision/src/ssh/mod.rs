//! SSH sessions: connecting, running a command, and copying files.

mod algorithms;
mod credentials;
mod host_keys;
mod scp;
mod session;

use std::future::Future;

use sys::process::Descriptors;

pub(crate) use credentials::Credentials;
pub(crate) use host_keys::HostKeys;
pub(crate) use scp::{FILE_MODE, Upload};
pub(crate) use session::Session;

use crate::Failure;

/// The name of an argument of the connection, and what is wrong with it.
type BadArgument = (&'static str, String);

/// Those of the runtime, the connection, a name look-up, the agent and a file that is being copied.
const DESCRIPTORS: usize = 8;

/// Runs on this thread. Its end drops the connection, which hangs up the remote command's terminal.
pub(crate) fn block_on(work: impl Future<Output = Result<(), Failure>>) -> Result<(), Failure> {
    let _descriptors = Descriptors::passing(DESCRIPTORS);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Failure::new(format!("SSH could not be set up: {error}.")))?;
    let result = runtime.block_on(work);
    // Do not wait for a name look-up that hangs.
    runtime.shutdown_background();
    result
}
