//! A second process that removes our roots if we are killed, and on macOS ends our children.
//!
//! It is this same executable, started again with `VARIABLE` set, and it takes over before `main`: so a program that
//! links Tuff as a library has one too. It reads paths from a pipe, whose end tells it that we are gone. It has a
//! session of its own, which keeps it from our terminal and from signals to our group, and none of our files.

use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{env, mem, thread};

use parking_lot::Mutex;

use crate::os;

const VARIABLE: &str = "TUFF_JANITOR";
/// What the killed run had started may make a directory again in its last moments, so removal is repeated.
const ROUNDS: usize = 40;
const PAUSE: Duration = Duration::from_millis(50);

/// One serves all the roots that exist at a time. Dropping it ends the process.
pub(crate) struct Janitor(Mutex<Child>);

impl Janitor {
    /// Where none can be started, only the next sweep removes the root after a kill.
    pub(crate) fn watching(root: &Path) -> Option<Arc<Self>> {
        let watching =
            Self::shared().and_then(|janitor| janitor.tell(root.as_os_str().as_encoded_bytes()).map(|()| janitor));
        watching.inspect_err(|error| tracing::warn!("nothing watches {}: {error}", root.display())).ok()
    }

    pub(crate) fn shared() -> io::Result<Arc<Self>> {
        static CURRENT: Mutex<Weak<Janitor>> = Mutex::new(Weak::new());
        let mut current = CURRENT.lock();
        if let Some(janitor) = current.upgrade() {
            return Ok(janitor);
        }
        let janitor = Arc::new(Self::start()?);
        *current = Arc::downgrade(&janitor);
        Ok(janitor)
    }

    #[expect(unsafe_code, reason = "no safe interface starts a child in a session of its own")]
    fn start() -> io::Result<Self> {
        if !is_in_executable() {
            return Err(io::Error::other("Tuff was loaded as a shared library"));
        }
        let mut command = Command::new(os::own_executable()?);
        command.arg0("tuff-janitor").current_dir("/").env_clear().env(VARIABLE, "1");
        command.envs(env::var_os("LD_LIBRARY_PATH").map(|path| ("LD_LIBRARY_PATH", path)));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // SAFETY: the closure makes one system call that is safe between fork and exec, and does not allocate.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        crate::process::patiently(|| command.spawn(), || false).map(|child| Self(Mutex::new(child)))
    }

    /// Takes a root's absolute path, or a note for [`os::end_noted`].
    pub(crate) fn tell(&self, message: &[u8]) -> io::Result<()> {
        let message = [message, b"\0"].concat();
        self.0.lock().stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(&message)
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        let child = self.0.get_mut();
        _ = child.kill().and_then(|()| child.wait());
    }
}

os::before_main!(serve_if_asked);

#[expect(unsafe_code, reason = "no safe interface closes descriptors that nothing owns")]
extern "C" fn serve_if_asked() {
    if env::var_os(VARIABLE).is_none() {
        return;
    }
    // SAFETY: nothing in this process uses what it inherited from whoever started the run, such as a lock or a pipe.
    unsafe { os::close_inherited() };
    let messages = io::stdin().lock().split(0).map_while(Result::ok);
    let (paths, notes): (Vec<_>, Vec<_>) = messages.partition(|message| message.starts_with(b"/"));
    notes.iter().for_each(|note| os::end_noted(note));
    let paths = paths.into_iter().map(|path| PathBuf::from(OsString::from_vec(path)));
    let is_root = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        super::name::is_root_name(name) || super::claim::is_claim_name(name)
    };
    let roots: Vec<_> = paths.filter(is_root).collect();
    for _ in 0..ROUNDS {
        roots.iter().for_each(|root| drop(super::remove_abandoned(root)));
        thread::sleep(PAUSE);
    }
    std::process::exit(0);
}

/// In a shared library, `BEFORE_MAIN` would not run, and the program that loaded us would start a second time.
#[expect(unsafe_code, reason = "no safe interface tells which file holds an address")]
fn is_in_executable() -> bool {
    // SAFETY: all zeroes is a valid `Dl_info`. `dladdr` only fills it in, and never reads from the address.
    let file_of = |address: usize| unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        libc::dladdr(address as *const _, &mut found);
        found.dli_fbase
    };
    file_of(os::address_in_executable()) == file_of(BEFORE_MAIN as usize)
}
