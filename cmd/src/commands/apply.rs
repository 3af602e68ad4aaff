//! `terraform apply` and `terraform destroy`.

use backend::{DEFAULT_WORKSPACE, Purpose};
use diag::{Diagnostic, Diagnostics, PROGRAM, Topic};
use engine::{PlanOptions, Rounds};
use plan::{Mode, Plan};

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::operation::{Run, plan_file, request};
use crate::streams;

const APPLYING: &[Flag] = &[
    Flag::switch("auto-approve", "Do not ask for approval."),
    Flag::switch("keep-temp", "If the run fails, keep each path.temp directory and say where it is."),
    Flag::switch(
        "suppress-forget-errors",
        "In OpenTofu's dialect, let a destroy succeed that only forgets some objects.",
    ),
];

pub(super) static APPLY: Command = Command {
    name: "apply",
    synopsis: "Create or update infrastructure",
    operands: "[PLAN]",
    arity: Arity::between(0, 1),
    description: "Makes a plan, asks for approval, and carries it out.\n\n\
                  Given a saved PLAN, it carries that out without asking. PLAN may be a file, a pipe, or \"-\" for \
                  standard input; it is held in memory and never copied to disk.",
    flags: &[
        APPLYING,
        request::MODES,
        request::COMMON,
        &[request::MINIMAL_REFRESH, request::SUMMARY],
        flags::INPUT,
        flags::LOCKING,
        flags::STATE_FILES,
        flags::VARIABLES,
    ],
    streams_events: true,
    narrates: true,
    run: apply,
    ..Command::DEFAULT
};

pub(super) static DESTROY: Command = Command {
    name: "destroy",
    synopsis: "Destroy the managed infrastructure",
    operands: "",
    arity: Arity::between(0, 1),
    description: "Plans to destroy every object that the workspace manages, asks for approval, and does so. It is the \
                  same as \"apply -destroy\".",
    flags: &[
        APPLYING,
        request::UNLISTED_MODES,
        request::COMMON,
        &[request::MINIMAL_REFRESH, request::SUMMARY],
        flags::INPUT,
        flags::LOCKING,
        flags::STATE_FILES,
        flags::VARIABLES,
    ],
    run: destroy,
    ..APPLY
};

fn apply(cx: &Context, args: &Args) -> Outcome {
    let options = request::parse(cx, args)?;
    match args.operands.first() {
        Some(_) if options.invoke.is_some() => {
            let detail = format!("A saved plan says itself what to do. Give -invoke to \"{PROGRAM} plan\" instead.");
            Err(Diagnostic::error("Invalid arguments").detail(detail).into())
        }
        Some(path) => apply_saved(cx, args, path),
        None => plan_and_apply(cx, args, options, false),
    }
}

fn destroy(cx: &Context, args: &Args) -> Outcome {
    let options = request::parse(cx, args)?;
    if options.mode != Mode::Normal {
        let detail = "This command always plans to destroy. Leave out -destroy, -refresh-only and -invoke.";
        return Err(Diagnostic::error("Invalid mode option").detail(detail).into());
    }
    if let Some(path) = args.operands.first() {
        plan_file::read(&cx.workdir(args), path)?;
        let detail = format!("A saved plan says itself what to do. To carry it out, run:\n  {}", command_for(path));
        return Err(Diagnostic::error("Destroy can't be called with a plan file").detail(detail).into());
    }
    plan_and_apply(cx, args, PlanOptions { mode: Mode::Destroy, ..options }, true)
}

fn apply_saved(cx: &Context, args: &Args, path: &str) -> Outcome {
    let workdir = cx.workdir(args);
    let (run, mut plan) = Run::load_plan(cx, &workdir, plan_file::read(&workdir, path)?)?;
    plan.order = request::order(args)?.unwrap_or(plan.order);
    cx.emit(|events| events.planned_changes(&plan));
    if cx.detail == views::Detail::Lines && !cx.json {
        run.print_plan(&plan)?;
    }
    run.apply(plan, args, args.switch("destroy"))?;
    Ok(SUCCESS)
}

/// `is_destroy` is for the `destroy` command. `apply -destroy` closes as any apply does.
fn plan_and_apply(cx: &Context, args: &Args, options: PlanOptions<'static>, is_destroy: bool) -> Outcome {
    let approved = args.switch("auto-approve");
    if cx.json && !approved {
        let detail = "With -json there is no way to ask for approval. Give a saved plan, or -auto-approve.";
        return Err(Diagnostic::error("Plan file or auto-approve required").detail(detail).into());
    }
    let (mode, workdir) = (options.mode, cx.workdir(args));
    let mut run = Run::begin(cx, &workdir, workdir.load_root_to_plan(mode)?, Purpose::Apply)?;
    let (mut rounds, mut number) = (Rounds::new(PlanOptions { apply_follows: true, unsaved: true, ..options }), 1);
    loop {
        let plan = plan_round(cx, &mut run, rounds.options(), approved)?;
        let more_follow = rounds.admit(run.operation.config(), &plan)?;
        run.show_plan(&plan)?;
        // Nobody can have reviewed a plan that could not be shown.
        if streams::failure().is_some() {
            return Err(Failure::Reported);
        }
        let stores_moves = mode == Mode::RefreshOnly && !plan.drift.is_empty();
        if !approved && (plan.applyable() || stores_moves) {
            ask_for_approval(cx, &plan, run.operation.workspace(), number)?;
        }
        if !more_follow {
            return run.apply(plan, args, is_destroy).map(|()| SUCCESS);
        }
        run.apply_round(plan, number)?;
        number += 1;
    }
}

/// A plan that fails is shown as far as it got.
fn plan_round(cx: &Context, run: &mut Run<'_>, options: PlanOptions<'_>, approved: bool) -> Result<Plan, Failure> {
    let mut diags = Diagnostics::new();
    let plan = run.plan(options, &mut diags);
    let failed = diags.has_errors();
    // The apply runs the checks again, and nobody is going to decide anything by this first result.
    diags.retain(|diagnostic| {
        failed || !approved || diagnostic.is_error() || diagnostic.topic != Some(Topic::CheckBlock)
    });
    cx.note(diags);
    let plan = plan.ok_or(Failure::Reported)?;
    if failed && plan.has_changes() {
        run.show_plan(&plan)?;
    }
    if failed { Err(Failure::Reported) } else { Ok(plan) }
}

/// The command that applies this saved plan.
pub(super) fn command_for(path: &str) -> String {
    let folder = if path.starts_with('-') && path != "-" { "./" } else { "" };
    format!("{PROGRAM} apply {}", diag::shell_word(format!("{folder}{path}")))
}

/// As in Terraform, `-input=false` does not stop this question.
fn ask_for_approval(cx: &Context, plan: &Plan, workspace: &str, round: usize) -> Result<(), Failure> {
    let mode = plan.mode;
    let (question, consequence) = match mode {
        _ if plan.only_invokes() => {
            ("Would you like to invoke the specified actions", "They will run as shown above, and cannot be undone.")
        }
        Mode::Normal => ("Do you want to perform these actions", "The changes above will be made."),
        Mode::Destroy => {
            ("Do you really want to destroy all resources", "Everything above will be destroyed, for good.")
        }
        Mode::RefreshOnly => (
            "Would you like to update the Terraform state to reflect these detected changes",
            "Only the state will change, not the infrastructure.",
        ),
    };
    let place = if workspace == DEFAULT_WORKSPACE { String::new() } else { format!(" in workspace {workspace:?}") };
    cx.show(&[]);
    cx.out.line("");
    let answer =
        cx.confirm(&format!("{question}{place}?"), &format!("{consequence}\nOnly 'yes' will be accepted to approve."));
    let so_far = if round == 1 { "Nothing was changed." } else { "What the earlier rounds did is kept." };
    let unanswered = |error| {
        Diagnostic::error(format!("error asking for approval: {error}"))
            .detail(format!("{so_far} To apply without being asked, use -auto-approve or a saved plan."))
    };
    if answer.map_err(unanswered)? {
        return Ok(());
    }
    cx.out.line(if mode == Mode::Destroy { "Destroy cancelled." } else { "Apply cancelled." });
    if round > 1 {
        cx.out.line(so_far);
    }
    Err(Failure::Reported)
}
