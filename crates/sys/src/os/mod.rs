//! What Linux and macOS do differently. Each side offers the same items.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;

#[cfg(target_os = "linux")]
pub(crate) use self::linux::*;
#[cfg(target_os = "macos")]
pub(crate) use self::macos::*;

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!("Tuff runs on Linux and macOS. Windows and other systems are not supported; on Windows, use WSL.");

/// Has the loader call an `extern "C" fn()` before `main`.
macro_rules! before_main {
    ($function:ident) => {
        #[expect(
            unsafe_code,
            reason = "a library has no other way to run before the main of the program that links it"
        )]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
        #[used]
        static BEFORE_MAIN: extern "C" fn() = $function;
    };
}
pub(crate) use before_main;
