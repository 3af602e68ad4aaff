//! `terraform state replace-provider`.

use addrs::{Dialect, Provider};
use diag::{Diagnostic, Diagnostics};
use views::Paint;

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::signals;

pub(in crate::commands) static COMMAND: Command = Command {
    name: "state replace-provider",
    synopsis: "Hand resources over to another provider",
    operands: "FROM TO",
    arity: Arity::exactly(2, "Required argument missing"),
    description: "Makes every resource that the provider FROM manages belong to the provider TO. Both are source \
                  addresses, such as hashicorp/aws.",
    flags: &[
        super::EDIT_FLAGS,
        flags::LOCKING,
        flags::VARIABLES,
        flags::IGNORE_REMOTE_VERSION,
        &[Flag::switch("auto-approve", "Do not ask for approval.")],
    ],
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let mut diags = Diagnostics::new();
    let mut operand = |role, position| diags.report(parse(role, args.operand(position), cx.dialect()));
    let (from, to) = (operand("from", 0), operand("to", 1));
    let (from, to) = from.zip(to).ok_or(diags)?;
    let _watch = signals::watch();
    let workdir = cx.workdir(args);
    let store = super::lock(&workdir, &super::edited_backend(&workdir, args)?, "state-replace-provider")?;
    let mut state = store.state().clone();
    let mut changed = Vec::new();
    // A state of format 3 names no host, and is read with Terraform's.
    let is_heir =
        |stored: &Provider| &*stored.namespace == "-" && cx.dialect().inherits(stored).as_ref() == Some(&from);
    let is_meant = |stored: &Provider| *stored == from || is_heir(stored);
    for (address, resource) in state.resources.iter_mut().filter(|(_, it)| is_meant(&it.provider.provider)) {
        resource.provider.provider = to.clone();
        changed.push(format!("  {address}\n"));
    }
    if changed.is_empty() {
        cx.out.line("No matching resources found.");
        return Ok(workdir.unlock(store).map(|()| SUCCESS)?);
    }
    let (minus, plus) = (cx.paint(Paint::Red, "-"), cx.paint(Paint::Green, "+"));
    cx.out.line(format_args!(
        "Updating provider:\n  {minus} {from}\n  {plus} {to}\n\nChanging {} resources:\n\n{}",
        changed.len(),
        changed.concat(),
    ));
    let approve = || cx.confirm("Do you want to make these changes?", "Only 'yes' will be accepted to continue.");
    let unanswered = |error| Failure::Plain(format!("Error asking for approval: {error}"));
    if !args.switch("auto-approve") && !approve().map_err(unanswered)? {
        cx.out.line("Cancelled replacing providers.");
        return Ok(workdir.unlock(store).map(|()| SUCCESS)?);
    }
    workdir.commit(store, &state)?;
    cx.out.line(format_args!("Successfully replaced provider for {} resources.", changed.len()));
    Ok(SUCCESS)
}

fn parse(role: &str, text: &str, dialect: Dialect) -> Result<Provider, Diagnostic> {
    Provider::parse(text, dialect)
        .map_err(|error| Diagnostic::error(format!("Invalid {role:?} provider {text:?}")).detail(error.detail))
}
