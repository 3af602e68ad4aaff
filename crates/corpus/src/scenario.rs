//! Scenarios: a bash script, its files, and what it should print.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::cases::Case;
use crate::engine::Engine;
use crate::sandbox::Sandbox;
use crate::setup::Setup;
use crate::{Result, mask};

pub(crate) const EXPECTED: &str = "-- expected --\n";
/// Marks a case that asserts a feature of our own, and so has nothing to record.
const NO_ORACLE: &str = "# oracle: none";
/// Marks a case that was recorded from OpenTofu, and so runs in its dialect.
const OPENTOFU_ORACLE: &str = "# oracle: opentofu";
const END: &str = "end of case\n";

pub(crate) fn has_oracle(text: &str) -> bool {
    !text.lines().any(|line| line.starts_with(NO_ORACLE))
}

pub(crate) fn is_opentofus(text: &str) -> bool {
    text.lines().any(|line| line == OPENTOFU_ORACLE)
}

pub(crate) fn run(case: &Case, setup: &Setup, engine: &Engine) -> Result<()> {
    let (text, options) = (&case.text, &setup.options);
    let (source, expected) = text.split_once(EXPECTED).unwrap_or((text, ""));
    let engine = if is_opentofus(source) { &Engine::default() } else { engine };
    let input = engine.input(source);
    let (script, files) = crate::txtar::unpack(&input);
    if !has_oracle(text) && text.contains(EXPECTED) {
        return Err("a case without an oracle is judged by its checks alone, so it takes no `-- expected --`".into());
    }
    let sandbox = Sandbox::new(setup, options.keep)?;
    if options.keep {
        println!("kept {}", sandbox.base.display());
    }
    for (name, content) in files {
        let target = sandbox.work.join(name);
        fs::create_dir_all(target.parent().unwrap_or(&sandbox.work))?;
        fs::write(target, content)?;
    }
    let program = sandbox.base.join("case.sh");
    let steps = fs::read_to_string(setup.testdata.join("support/steps.sh"))?;
    fs::write(sandbox.base.join("steps.sh"), engine.input(&steps))?;
    let dialect = match (is_opentofus(source), options.record) {
        (true, true) => "; ln -sf \"$PEERS/bin/tofu\" \"$SCRATCH/bin/terraform\"",
        (true, false) => "; export TUFF_DIALECT=opentofu",
        (false, _) => "",
    };
    fs::write(&program, format!("source \"$SCRATCH/steps.sh\"{dialect}\n{script}\necho {END}"))?;
    let (_, output) = sandbox.execute(&["bash".as_ref(), program.as_ref()], "")?;
    let output = engine.comparable(&mask::volatile(&mask::declared(output, &script)?));
    let expected = engine.comparable(expected);
    let actual = output.strip_suffix(END).ok_or_else(|| format!("the script stopped early\n{output}"))?;
    let has_line = |prefix| actual.lines().any(|line| line.starts_with(prefix));
    if has_line("FAILED: ") {
        Err(actual.into())
    } else if !has_oracle(text) {
        if has_line("ok: ") { Ok(()) } else { Err("the case checked nothing".into()) }
    } else if options.record {
        Ok(fs::write(&case.path, [source, EXPECTED, actual].concat())?)
    } else if expected.is_empty() {
        Err("nothing is recorded".into())
    } else if expected == actual {
        Ok(())
    } else {
        Err(difference(&sandbox.base, &expected, actual)?.into())
    }
}

fn difference(folder: &Path, expected: &str, actual: &str) -> Result<String> {
    fs::write(folder.join("expected"), expected)?;
    fs::write(folder.join("actual"), actual)?;
    Ok(match Command::new("diff").args(["-u", "expected", "actual"]).current_dir(folder).output() {
        Ok(diff) => String::from_utf8_lossy(&diff.stdout).into_owned(),
        Err(_) => format!("expected:\n{expected}actual:\n{actual}"),
    })
}
