//! `terraform plan`.

use backend::Purpose;
use diag::Diagnostics;
use engine::PlanOptions;

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::operation::plan_file::Destination;
use crate::operation::{GeneratedConfig, Run, request};

/// The status of `-detailed-exitcode` when there is something to apply.
const CHANGES: u8 = 2;

pub(super) static COMMAND: Command = Command {
    name: "plan",
    synopsis: "Show what it would take to match the configuration",
    arity: Arity::between(0, 0),
    description: "Reads the existing objects, compares them with the configuration, and shows the changes that an \
                  apply would make. It changes nothing itself.",
    flags: &[
        request::MODES,
        request::COMMON,
        &[request::MINIMAL_REFRESH, request::SUMMARY],
        flags::INPUT,
        flags::LOCKING,
        flags::STATE_FILES,
        flags::VARIABLES,
        &[
            Flag::switch(
                "detailed-exitcode",
                "Exit with 0 if there are no changes, 2 if there are, and 1 on an error.",
            ),
            Flag::text(
                "generate-config-out",
                "FILE",
                "Write a resource block to this new file for each import that has none.",
            ),
            Flag::text(
                "out",
                "FILE",
                "Save the plan, for \"apply\" to carry out. FILE may be a pipe. With \"-\" the plan goes to standard \
                 output, and everything else to standard error.",
            ),
        ],
    ],
    streams_events: true,
    narrates: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let mut destination = args.text("out").map(Destination::new).transpose()?;
    let generated = args.text("generate-config-out").map(GeneratedConfig::new).transpose()?;
    let options = PlanOptions { generate_config: generated.is_some(), ..request::parse(cx, args)? };
    let workdir = cx.workdir(args);
    let mut run = Run::begin(cx, &workdir, workdir.load_root_to_plan(options.mode)?, Purpose::Plan)?;

    let mut diags = Diagnostics::new();
    let plan = run.plan(PlanOptions { unsaved: destination.is_none(), ..options }, &mut diags);
    let failed = diags.has_errors();
    cx.note(diags);
    let plan = plan.ok_or(Failure::Reported)?;
    let has_generated = generated.map(|file| file.write(&plan)).transpose()?.unwrap_or(false);
    run.show_plan(&plan)?;
    let (applyable, defers) = (plan.applyable(), !plan.deferred.is_empty());

    if let Some(destination) = &mut destination {
        destination.write(&run.operation.save_plan(plan)?)?;
    } else {
        run.operation.finish()?;
        std::mem::forget(plan);
    }
    if failed {
        return Err(Failure::Reported);
    }
    cx.show(&[]);
    if applyable && !cx.json && !cx.in_automation() {
        advise(cx, args, destination.as_ref(), has_generated);
    }
    Ok(if (applyable || defers) && args.switch("detailed-exitcode") { CHANGES } else { SUCCESS })
}

fn advise(cx: &Context, args: &Args, destination: Option<&Destination<'_>>, has_generated: bool) {
    let mut advice = match args.text("out") {
        None => {
            "This plan was not saved, so an apply will plan afresh. To apply exactly what you review, use -out.".into()
        }
        Some(_) if !destination.is_some_and(Destination::is_file) => return,
        Some(path) => {
            let (name, command) = (diag::printable_line(path), super::apply::command_for(path));
            format!("Saved the plan to: {name}\n\nTo make exactly these changes, run:\n    {command}")
        }
    };
    if let Some(path) = args.text("generate-config-out").filter(|_| has_generated) {
        advice = format!("The generated configuration is in {path}. Review it before you apply.\n\n{advice}");
    }
    cx.out.line(format_args!("{}\n{}", cx.style().rule(), cx.style().wrap(&advice)));
}
