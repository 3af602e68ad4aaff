//! Starting a command with `fork`, since macOS has no `clone`.

use std::io::{self, PipeWriter};
use std::process::{self, Command, ExitStatus, Stdio};

use crate::process::{Hangup, Isolation, Tree};

pub struct Child {
    process: process::Child,
    tree: Tree,
}

impl Child {
    /// Runs `command` isolated as by [`Isolation::apply`]. It has no input, and both of its streams go to `output`.
    pub fn spawn(command: &mut Command, output: &PipeWriter) -> io::Result<Self> {
        let isolation = Isolation::apply(command, Hangup::Ends);
        let spawned = command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?).spawn();
        // The command's copies would keep the pipe from ending.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        spawned.map(|process| Self { tree: isolation.tree(process.id()), process })
    }

    pub fn tree(&self) -> Tree {
        self.tree
    }

    pub fn wait(mut self) -> io::Result<ExitStatus> {
        self.process.wait()
    }
}
