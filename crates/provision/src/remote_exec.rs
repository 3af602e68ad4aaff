//! The provisioner `remote-exec`.

use std::borrow::Cow;
use std::time::Duration;

use cty::{Type, Value};
use diag::Diagnostic;
use lang::schema::{Attribute, Block};
use tokio::time::timeout;

use crate::connection::Connection;
use crate::lines::Lines;
use crate::saved::{unix_command, unix_script};
use crate::ssh::{self, Session, Upload};
use crate::{Failure, Run, count_set};

/// Runs the script `$1` and removes it, since it may hold secrets. The subshell outlives a hangup or a shutdown, and
/// removes it if we are killed or the connection is lost. A file that was already there has its old mode, hence the
/// `chmod`. It is one line with no quote, backslash or `!` but before a space, so that any login shell passes it on.
const RUN_AND_REMOVE: &str = concat!(
    r#"(trap : HUP TERM; while kill -0 $$; do sleep 1; done; rm -f "$1") >/dev/null 2>&1 & guard=$! ; "#,
    r#"chmod 700 "$1" && "$1"; status=$?; "#,
    r#"exec 2>/dev/null; rm -f "$1" || true >"$1"; kill -9 $guard; exit $status"#,
);
const REMOVAL_TIME: Duration = Duration::from_secs(5);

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
    let scripts = scripts(run, &connection)?;
    ssh::block_on(async {
        let session = run.cancellation.interrupting(Session::connect(&connection, run.output)).await?;
        let mut result = Ok(());
        for script in scripts {
            if result.is_ok() {
                result = run_script(&session, &connection, script, run).await;
            }
        }
        session.close().await;
        result
    })
}

fn scripts(run: &Run, connection: &Connection) -> Result<Vec<Vec<u8>>, Failure> {
    let strings = |name: &str| {
        let value = run.config.member(name);
        let items = if value.as_str().is_some() { std::slice::from_ref(value) } else { value.values() };
        let strings: Option<Vec<&str>> = items.iter().map(|item| item.as_str().filter(|s| !s.is_empty())).collect();
        strings.ok_or_else(|| Failure::new(format!("{name:?} holds a null or an empty string. Leave it out.")))
    };
    if !run.config.member("inline").is_null() {
        let command = |command| if connection.is_windows { Cow::from(command) } else { unix_command(command) };
        let commands: Vec<_> = strings("inline")?.into_iter().map(command).collect();
        return Ok(vec![(commands.join("\n") + "\n").into_bytes()]);
    }
    let read = |path: &str| {
        let path = run.local_path(path);
        let file = std::fs::read(&path).map_err(|error| Failure::unreadable(&path, &error))?;
        Ok(if connection.is_windows { file } else { unix_script(&file) })
    };
    strings("script")?.into_iter().chain(strings("scripts")?).map(read).collect()
}

async fn run_script(
    session: &Session<'_>,
    connection: &Connection,
    mut script: Vec<u8>,
    run: &mut Run<'_>,
) -> Result<(), Failure> {
    let mut path = connection.script_path();
    if !connection.is_windows {
        if !script.starts_with(b"#!") {
            script.splice(..0, *b"#!/bin/sh\n");
        }
        // As for the upload, a relative path starts from the home directory.
        if !path.starts_with('/') {
            path = format!("./{}", path.strip_prefix("~/").unwrap_or(&path));
        }
    }
    let word = connection.quote(&path)?;
    let command = if connection.is_windows { word } else { format!("exec /bin/sh -c '{RUN_AND_REMOVE}' sh {word}") };
    let mut lines = Lines::of(run.config, run.output);
    let work = async {
        session.upload(&as_upload(&script), &path).await?;
        session.execute(&command, &mut lines).await
    };
    let status = run.cancellation.interrupting(work).await;
    let tail = lines.finish();
    if status.is_err() || connection.is_windows {
        remove_script(session, connection, &path).await;
    }
    match status? {
        0 => Ok(()),
        code => Err(Failure::new(format!("The script failed with exit status {code}."))
            .with(format!("It ran on {}.{tail}", connection.target.label))),
    }
}

fn as_upload(content: &[u8]) -> Upload<'_> {
    Upload::Bytes { name: "script", content, mode: 0o700 }
}

/// For a script that the host may not have removed by itself. The host may be restarting, so a failure is no error.
async fn remove_script(session: &Session<'_>, connection: &Connection, path: &str) {
    let remove = async |session: &Session<'_>| {
        if connection.is_windows {
            // Its shells agree on no command that removes a file.
            return session.upload(&as_upload(b""), path).await;
        }
        let command = format!("rm -f {}", connection.quote(path)?);
        session.execute(&command, &mut Lines::new(&mut |_| ())).await.map(drop)
    };
    let attempts = async {
        if remove(session).await.is_ok() {
            return Ok(());
        }
        let session = Session::attempt(connection).await.map_err(|setback| Failure::new(setback.cause))?;
        let result = remove(&session).await;
        session.close().await;
        result
    };
    if !matches!(timeout(REMOVAL_TIME, attempts).await, Ok(Ok(()))) {
        tracing::warn!("the removal of a script from {} was not confirmed", connection.target.label);
    }
}
