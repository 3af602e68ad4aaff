//! The provisioner `file`.

use std::path::PathBuf;

use cty::{Type, Value};
use diag::Diagnostic;
use lang::schema::{Attribute, Block};

use crate::connection::Connection;
use crate::ssh::{self, Upload};
use crate::{Failure, Run, count_set, text};

/// The name that `content` gets when the destination is a directory.
const CONTENT_NAME: &str = "tf-file-content";

pub(crate) fn block() -> Block {
    Block::new()
        .attribute("content", Attribute::optional(Type::String))
        .attribute("destination", Attribute::required(Type::String))
        .attribute("source", Attribute::optional(Type::String))
}

pub(crate) fn validate(config: &Value) -> Result<(), Diagnostic> {
    let summary = match count_set(config, &["source", "content"]) {
        (2, _) => "Cannot set both 'source' and 'content'",
        (_, 0) => "Must provide one of 'source' or 'content'",
        _ => return Ok(()),
    };
    Err(Diagnostic::error(summary).detail("A file provisioner copies either a local \"source\" or given \"content\"."))
}

pub(crate) fn run(run: &mut Run) -> Result<(), Failure> {
    let connection = Connection::new(run.connection)?;
    let destination = text(run.config, "destination").ok_or_else(|| Failure::new("The destination is empty."))?;
    let upload = match run.config.member("content").as_str() {
        Some(content) => Upload::Bytes { name: CONTENT_NAME, content: content.as_bytes(), mode: ssh::FILE_MODE },
        None => source(run)?,
    };
    ssh::block_on(run.cancellation.interrupting(async {
        let session = ssh::Session::connect(&connection, &mut |_| ()).await?;
        let result = session.upload(&upload, destination).await;
        session.close().await;
        result
    }))
}

/// Checked before connecting, which may take minutes.
fn source(run: &Run) -> Result<Upload<'static>, Failure> {
    let source = text(run.config, "source").ok_or_else(|| Failure::new("The source is empty."))?;
    let in_home = source.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let path = run.local_path(in_home.unwrap_or_else(|| PathBuf::from(source)));
    let metadata = path.metadata().map_err(|error| Failure::unreadable(&path, &error))?;
    // A path that ends in "." or ".." has no name to give the copy.
    let means_contents = matches!(source.rsplit('/').next(), Some("" | "." | ".."));
    Ok(if metadata.is_dir() && means_contents { Upload::Contents(path) } else { Upload::Path(path) })
}
