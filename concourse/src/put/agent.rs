//! An SSH agent that holds `private_key` while a put runs, so that the key never lies on a disk.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::{Result, error};

pub(super) struct Agent {
    process: Child,
    pub socket: PathBuf,
}

impl Agent {
    pub(super) fn start(key: &str, private: &Path) -> Result<Self> {
        let failed = |cause: io::Error| {
            let detail = format!("{cause}. It needs OpenSSH's ssh-agent and ssh-add, and a key with no passphrase.");
            error("Failed to load private_key", detail)
        };
        let socket = private.join("agent");
        let mut command = Command::new("ssh-agent");
        command.args(["-D", "-s", "-a"]).arg(&socket).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut agent = Self { process: command.spawn().map_err(failed)?, socket };
        agent.add(key).map_err(failed)?;
        Ok(agent)
    }

    fn add(&mut self, key: &str) -> io::Result<()> {
        // The agent prints its settings once it listens.
        self.process.stdout.as_mut().map(|output| BufReader::new(output).read_line(&mut String::new())).transpose()?;
        let mut command = Command::new("ssh-add");
        command
            .args(["-q", "-"])
            .env("SSH_AUTH_SOCK", &self.socket)
            .env("SSH_ASKPASS_REQUIRE", "force")
            .env("SSH_ASKPASS", "false");
        let mut adder = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let written = adder.stdin.take().map(|mut input| input.write_all(net::tidy_pem(key).as_bytes())).transpose();
        let output = adder.wait_with_output()?;
        if !output.status.success() {
            return Err(io::Error::other(format!("ssh-add said {:?}", String::from_utf8_lossy(&output.stderr).trim())));
        }
        written.map(drop)
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        // Either fails only if the agent has gone already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
