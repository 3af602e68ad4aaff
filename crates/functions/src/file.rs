//! Functions on files and paths.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cty::text::quote;
use cty::{Type, Value};

use crate::call::{Call, Outcome};
use crate::encoding::encode_base64;
use crate::function::{Function, Purity, define};
use crate::signature::string;
use crate::{Context, Error, glob, limits};

pub(crate) fn functions() -> Vec<Function> {
    let on_path = |name| define(name, [string("path")], Type::String);
    vec![
        on_path("basename").about("Gives the last part of a path.").body(|call| Ok(base_name(call.text(0)).into())),
        on_path("dirname")
            .about("Gives a path without its last part.")
            .body(|call| Ok(clean(call.text(0).trim_end_matches(|character| character != '/')).into())),
        on_path("abspath").about("Makes a path absolute.").purity(Purity::ReadsFolders).body(absolute),
        on_path("pathexpand")
            .about("Replaces a leading ~ with the home directory.")
            .purity(Purity::ReadsFolders)
            .body(|call| Ok(call.context.expand_home(call.text(0))?.into())),
        on_path("file")
            .about("Reads a UTF-8 text file.")
            .purity(Purity::ReadsFiles)
            .body(|call| Ok(call.context.read_text(call.text(0))?.into())),
        on_path("filebase64")
            .about("Reads any file, as Base64.")
            .purity(Purity::ReadsFiles)
            .body(|call| Ok(encode_base64(call.context.read_bytes(call.text(0))?).into())),
        define("fileexists", [string("path")], Type::Bool)
            .about("Tells whether there is a file at a path.")
            .purity(Purity::ReadsFiles)
            .body(exists),
        define("fileset", [string("path"), string("pattern")], Type::set(Type::String))
            .about("Finds the files under a directory that match a pattern.")
            .purity(Purity::ReadsFiles)
            .body(file_set),
    ]
}

/// The shortest path that means the same, judged by its text alone.
pub fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        let cancels = part == ".." && (parts.pop_if(|last| *last != "..").is_some() || !root.is_empty());
        parts.extend((!cancels).then_some(part));
    }
    if root.is_empty() && parts.is_empty() { ".".to_owned() } else { root.to_owned() + &parts.join("/") }
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(if path.is_empty() { "." } else { "/" })
}

impl Context<'_> {
    fn expand_home(&self, path: &str) -> Result<String, Error> {
        match (path.strip_prefix('~'), self.home) {
            (None, _) => Ok(path.to_owned()),
            (Some(rest), _) if !rest.is_empty() && !rest.starts_with(['/', '\\']) => {
                Err(Error::new("the home directory of another user cannot be expanded"))
            }
            (Some(rest), Some(home)) => Ok(clean(&format!("{}/{rest}", home.display()))),
            (Some(_), None) => Err(Error::new("the home directory is not known; set HOME")),
        }
    }

    /// Where the file functions look for a path.
    pub fn resolve(&self, path: &str) -> Result<PathBuf, Error> {
        Ok(self.base_directory.join(clean(&self.expand_home(path)?)))
    }

    pub(crate) fn read_file<T>(&self, path: &str, read: impl FnOnce(File) -> io::Result<T>) -> Result<T, Error> {
        sys::disk::open_input(self.resolve(path)?).and_then(read).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::new(format!(
                "there is no file at {}; a function reads files before any resource is created, so take the content \
                 of a generated file from the resource that writes it",
                quote(path)
            )),
            _ => Error::new(format!("cannot read {}: {error}", quote(path))),
        })
    }

    fn read_bytes(&self, path: &str) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        // The limit also ends the reading of a device that has no end.
        let read = self.read_file(path, |file| file.take(limits::MAX_STRING_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.and_then(limits::check_bytes).map_err(|error| error.blame(0))?;
        Ok(bytes)
    }

    /// Reads a UTF-8 file as `file` does.
    pub fn read_text(&self, path: &str) -> Result<String, Error> {
        String::from_utf8(self.read_bytes(path)?).map_err(|error| {
            let (cause, remedy) = match encoding_rs::Encoding::for_bom(error.as_bytes()) {
                Some((encoding, _)) if encoding != encoding_rs::UTF_8 => {
                    ("UTF-16, as its byte order mark says", "textdecodebase64 and filebase64")
                }
                _ => ("not UTF-8 text", "filebase64"),
            };
            Error::new(format!("{} is {cause}; save it as UTF-8, or read it with {remedy}", quote(path)))
        })
    }
}

fn absolute(call: &Call<'_>) -> Outcome {
    let path = std::path::absolute(call.context.base_directory.join(Path::new(call.text(0))));
    let path = path.map_err(|error| Error::new(format!("cannot find the working directory: {error}")))?;
    Ok(clean(&path.to_string_lossy()).into())
}

fn exists(call: &Call<'_>) -> Outcome {
    let path = call.text(0);
    match fs::metadata(call.context.resolve(path)?) {
        Ok(metadata) if metadata.is_file() => Ok(Value::TRUE),
        Ok(_) => Err(Error::new(format!("{} exists but is not a regular file", quote(path)))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Value::FALSE),
        Err(error) => Err(Error::new(format!("cannot examine {}: {error}", quote(path)))),
    }
}

fn file_set(call: &Call<'_>) -> Outcome {
    let (base, path) = (call.context.base_directory, clean(call.text(0)));
    // Terraform reads wildcards in the path as part of the pattern, and climbs out of them in each result.
    let wildcard = path.find(['*', '?', '[', '{']).filter(|_| !base.join(&path).exists());
    let (fixed, wild) =
        path.split_at(wildcard.map_or(path.len(), |at| path[..at].rfind('/').map_or(0, |slash| slash + 1)));
    let climb = "../".repeat(wild.split_terminator('/').count());
    let found = glob::find(&base.join(clean(fixed)), &format!("{wild}/{}", call.text(1)))?;
    Ok(Value::set(Type::String, found.iter().map(|name| format!("{climb}{name}").into())))
}
