//! What installers report while they work.

use std::path::Path;

use addrs::Provider;
use config::{Constraints, Version};

use crate::{Release, Trust};

pub type Progress<'a> = &'a dyn Fn(Event);

#[derive(Clone, Copy)]
pub enum Event<'a> {
    BuiltIn(&'a Provider),
    Finding(&'a Provider, &'a Constraints),
    /// The lock file chose the version.
    Reusing(&'a Provider),
    AlreadyInstalled(&'a Release),
    FromCache(&'a Release),
    Installing(&'a Release),
    Installed(&'a Release, &'a Trust),
    /// The source has had its secrets taken out.
    FetchingModule {
        key: &'a str,
        source: &'a str,
        version: Option<&'a Version>,
    },
    CopyingModule(&'a str),
    ModuleInstalled {
        key: &'a str,
        directory: &'a Path,
    },
    /// Bytes of the download that is under way.
    Downloading {
        done: u64,
        total: Option<u64>,
    },
    DownloadEnded,
}
