//! The provisioner `remote-exec`.

use cty::{Type, Value};
use diag::Diagnostic;
use lang::schema::{Attribute, Block};

use crate::connection::Connection;
use crate::lines::Lines;
use crate::ssh::{self, Session, Upload};
use crate::{Failure, Run, count_set};

pub(crate) fn block() -> Block {
    Block::new()
        .attribute("inline", Attribute::optional(Type::list(Type::String)))
        .attribute("script", Attribute::optional(Type::String))
        .attribute("scripts", Attribute::optional(Type::list(Type::String)))
}

pub(crate) fn validate(config: &Value) -> Result<(), Diagnostic> {
    match count_set(config, &["inline", "script", "scripts"]) {
        (2.., _) | (_, 0) => Err(Diagnostic::error("Invalid remote-exec provisioner configuration")
            .detail("Set exactly one of \"inline\", \"script\" and \"scripts\".")),
        _ => Ok(()),
    }
}

pub(crate) fn run(run: &mut Run) -> Result<(), Failure> {
    let connection = Connection::new(run.connection)?;
    let scripts = scripts(run)?;
    ssh::block_on(run.cancellation, async {
        let session = Session::connect(&connection, run.output).await?;
        let mut result = Ok(());
        for script in scripts {
            if result.is_ok() {
                result = run_script(&session, &connection, script, run.output).await;
            }
        }
        session.close().await;
        result
    })
}

fn scripts(run: &Run) -> Result<Vec<Vec<u8>>, Failure> {
    let strings = |name: &str| {
        let value = run.config.member(name);
        let items = if value.as_str().is_some() { std::slice::from_ref(value) } else { value.values() };
        let strings: Option<Vec<&str>> = items.iter().map(|item| item.as_str().filter(|s| !s.is_empty())).collect();
        strings.ok_or_else(|| Failure::new(format!("{name:?} holds a null or an empty string. Leave it out.")))
    };
    if !run.config.member("inline").is_null() {
        return Ok(vec![(strings("inline")?.join("\n") + "\n").into_bytes()]);
    }
    let paths = strings("script")?.into_iter().chain(strings("scripts")?).map(|path| run.local_path(path));
    paths.map(|path| std::fs::read(&path).map_err(|error| Failure::unreadable(&path, &error))).collect()
}

async fn run_script(
    session: &Session<'_>,
    connection: &Connection,
    mut script: Vec<u8>,
    output: &mut dyn FnMut(&str),
) -> Result<(), Failure> {
    let mut path = connection.script_path();
    if !connection.is_windows {
        if !script.starts_with(b"#!") {
            script.splice(..0, *b"#!/bin/sh\n");
        }
        if !path.contains('/') {
            path.insert_str(0, "./");
        }
    }
    let upload = |content| Upload::Bytes { name: "script", content, mode: 0o700 };
    session.upload(&upload(&script), &path).await?;
    let word = connection.quote(&path)?;
    // A file that was already there keeps its old mode.
    let command = if connection.is_windows { word } else { format!("chmod 700 {word} && {word}") };
    let mut lines = Lines::new(output);
    let status = session.execute(&command, &mut lines).await;
    let tail = lines.finish();
    // The script may hold secrets. The host may be restarting by now, so a failure to empty it is no error.
    if let Err(failure) = session.upload(&upload(b""), &path).await {
        tracing::warn!("a remote script could not be emptied: {}", failure.cause);
    }
    match status? {
        0 => Ok(()),
        code => Err(Failure::new(format!("The script failed with exit status {code}."))
            .with(format!("It ran on {}.{tail}", connection.target.label))),
    }
}
