//! Runs an external key provider or method. It prints a line that says what it is, and answers one request in JSON.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use clouds::settings::Settings;
use diag::secrets::{self, Voice};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sys::process::{Hangup, Isolation};

const PATIENCE: Duration = Duration::from_secs(60);
/// The largest plan, in base64, with room to spare.
const LONGEST_ANSWER: u64 = 2 << 30;
const LONGEST_COMPLAINT: u64 = 4 << 10;

pub(crate) struct Program {
    name: String,
    arguments: Vec<String>,
    /// Empty for the current folder.
    directory: PathBuf,
}

#[derive(Deserialize)]
struct Header {
    magic: String,
    version: u64,
}

struct Ended {
    status: ExitStatus,
    answer: Vec<u8>,
    complaint: Vec<u8>,
}

impl Program {
    /// The command that the setting `name` gives.
    pub(crate) fn new(settings: Settings<'_>, name: &str) -> Result<Self, String> {
        let mut words = settings.texts(name).into_iter();
        let program = words.next().ok_or_else(|| format!("{name} must be a list of a program and its arguments."))?;
        Ok(Self { name: program, arguments: words.collect(), directory: settings.directory.into() })
    }

    /// No error quotes the answer, which holds a key or a state.
    pub(crate) fn ask<T: DeserializeOwned>(&self, magic: &str, request: &impl Serialize) -> Result<T, String> {
        let name = &self.name;
        let request = serde_json::to_string(request).map_err(|error| error.to_string())?;
        let Ended { status, answer, complaint } = self
            .run(request.clone().into())
            .map_err(|error| format!("The program {name:?} could not be run: {error}."))?;
        let failed = |problem: &str| {
            let complaint = String::from_utf8_lossy(&complaint);
            let complaint = without_quotations(&secrets::hide(complaint.trim(), Voice::Entrusted), &request);
            let said = if complaint.is_empty() { "" } else { " It said:\n" };
            format!("The program {name:?} {problem}.{said}{complaint}")
        };
        if !status.success() {
            return Err(failed(&format!("ended with {status}")));
        }
        let (first, rest) = answer.split_at(answer.iter().position(|byte| *byte == b'\n').unwrap_or(answer.len()));
        if !serde_json::from_slice(first).is_ok_and(|header: Header| header.magic == magic && header.version == 1) {
            return Err(failed(&format!("must first print the line {{\"magic\":\"{magic}\",\"version\":1}}")));
        }
        serde_json::from_slice(rest).map_err(|_| failed("did not answer with the JSON that was expected"))
    }

    fn run(&self, request: Vec<u8>) -> io::Result<Ended> {
        let mut command = Command::new(&self.name);
        command.args(&self.arguments).current_dir(self.directory.join("."));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let isolation = Isolation::apply(&mut command, Hangup::Ignored);
        let mut child = command.spawn()?;
        let (tree, deadline) = (isolation.tree(child.id()), Instant::now() + PATIENCE);
        let late = || io::Error::new(io::ErrorKind::TimedOut, "it did not end within a minute");
        let (input, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let talk = || {
            // A program need not read its request.
            thread::Builder::new().spawn(move || input.map(|mut input| input.write_all(&request)))?;
            let [answer, complaint] =
                [gather(output, LONGEST_ANSWER)?, gather(errors, LONGEST_COMPLAINT)?].map(|bytes| {
                    bytes.recv_timeout(deadline.saturating_duration_since(Instant::now())).map_err(|_| late())
                });
            let (answer, complaint) = (answer?, complaint?);
            while Instant::now() < deadline {
                match child.try_wait()? {
                    Some(status) => return Ok(Ended { status, answer, complaint }),
                    None => thread::sleep(Duration::from_millis(1)),
                }
            }
            Err(late())
        };
        talk().inspect_err(|_| {
            tree.kill();
            _ = child.wait();
        })
    }
}

/// A program that fails may quote what it was sent, which is a key or a state in base64.
fn without_quotations(complaint: &str, request: &str) -> String {
    const SHORTEST: usize = 16;
    let words = complaint.split(|character: char| !character.is_ascii_alphanumeric() && !"+/".contains(character));
    let quoted = words.filter(|word| word.len() >= SHORTEST && request.contains(word));
    quoted.fold(complaint.into(), |text: String, word| text.replace(word, secrets::REDACTED))
}

/// Reads a pipe to its end in the background, and keeps its start.
fn gather(pipe: Option<impl Read + Send + 'static>, limit: u64) -> io::Result<mpsc::Receiver<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        if let Some(mut pipe) = pipe {
            _ = pipe.by_ref().take(limit).read_to_end(&mut bytes);
            _ = io::copy(&mut pipe, &mut io::sink());
        }
        _ = sender.send(bytes);
    })?;
    Ok(receiver)
}
