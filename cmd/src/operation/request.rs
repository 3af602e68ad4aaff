//! The options that say what to plan.

use addrs::{AbsActionInstance, AbsResourceInstance, ParseError, ResourceMode, Targeting};
use diag::{Diagnostic, Diagnostics};
use engine::{PlanOptions, Refresh};
use plan::{Mode, Order};

use crate::context::Context;
use crate::flags::{self, Args, Flag};

pub(crate) const MODES: &[Flag] = &[
    Flag::switch("destroy", "Plan to destroy every managed object."),
    Flag::switch("refresh-only", "Plan only to bring the state and outputs in line with what exists."),
    Flag::text("replace", "ADDRESS", "Replace this instance even if it has not changed. May be repeated."),
    Flag::text("invoke", "ADDRESS", "Plan only to invoke this action, with the resources as they are."),
    Flag::text(
        "order",
        "instances",
        "Let each instance wait only for the instances that it refers to, not for their whole resources.",
    ),
];

pub(crate) const COMMON: &[Flag] = &[
    Flag::switch(
        "allow-deferral",
        "Put off what has an unknown count or for_each, or what its provider cannot plan yet. An apply then goes round until nothing waits.",
    ),
    Flag::switch("compact-warnings", "Show only the summaries of warnings, unless there is an error."),
    Flag::text("exclude", "ADDRESS", "Leave out this module, resource or instance and what needs it. May be repeated."),
    Flag::text("exclude-file", "FILE", "The same as -exclude for each line of this file. May be repeated."),
    Flag::switch("json", "Print a stream of JSON events, one to a line, and ask no questions."),
    Flag::integer("parallelism", "Run at most this many resource operations at once. The default is 10."),
    flags::PROVIDER_PARALLELISM,
    flags::CONCISE,
    flags::SHOW_SENSITIVE,
    Flag::off_switch("refresh", "Trust the state instead of reading each object again. Faster, but blind to drift."),
    Flag::text(
        "target",
        "ADDRESS",
        "Consider only this module, resource or instance and what it needs. May be repeated.",
    ),
    Flag::text("target-file", "FILE", "The same as -target for each line of this file. May be repeated."),
    Flag::switch("timings", "End with the longest chain of waiting, and the time that each provider took."),
];

pub(crate) const SUMMARY: Flag = Flag::switch("summary", "Show a line for each change, in place of its diff.");

pub(crate) const MINIMAL_REFRESH: Flag = Flag::switch(
    "minimal-refresh",
    "Read only the objects that would be updated or replaced. Faster, but blind to other drift.",
);

/// The same options as [`MODES`], for the commands that accept them without listing them.
pub(crate) const UNLISTED_MODES: &[Flag] = &[
    Flag::switch("destroy", ""),
    Flag::switch("refresh-only", ""),
    Flag::text("replace", "ADDRESS", ""),
    Flag::text("invoke", "ADDRESS", ""),
    Flag::text("order", "instances", ""),
];

/// Everything but the variables.
pub(crate) fn parse(cx: &Context, args: &Args) -> Result<PlanOptions<'static>, Diagnostics> {
    let mut diags = Diagnostics::new();
    let invalid =
        |kind: &str, text: &str, detail: String| Diagnostic::error(format!("Invalid {kind} {text:?}")).detail(detail);
    let replace = |text: &str| parse_replace(text).map_err(|detail| invalid("force-replace address", text, detail));
    let mut options = PlanOptions {
        targets: super::targets::parse(args, &mut diags),
        allow_deferral: args.switch("allow-deferral"),
        replace: args.all("replace").filter_map(|text| diags.report(replace(text))).collect(),
        mode: diags.report(mode(args)).unwrap_or_default(),
        refresh: diags.report(refresh(args)).unwrap_or_default(),
        order: diags.report(order(args)).flatten().unwrap_or_default(),
        ..PlanOptions::default()
    };
    if let Some(address) = diags.report(invoked(args, &options.targets)).flatten() {
        (options.mode, options.invoke) = (Mode::RefreshOnly, Some(address));
    }
    if args.text("state").is_some() {
        let detail = "Set \"path\" in a backend \"local\" block instead.";
        cx.note([Diagnostic::warning("Deprecated flag: -state").detail(detail)]);
    }
    if diags.has_errors() { Err(diags) } else { Ok(options) }
}

fn invoked(args: &Args, targets: &Targeting) -> Result<Option<AbsActionInstance>, Diagnostic> {
    let refuse = |summary, detail: &str| Err(Diagnostic::error(summary).detail(detail));
    match args.all("invoke").collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [_, _, ..] => refuse("Invalid arguments", "-invoke takes one action. Run the command once for each."),
        _ if !targets.addresses().is_empty() => {
            refuse("Invalid arguments", "-invoke chooses by itself what takes part. Leave out -target and -exclude.")
        }
        _ if args.switch("destroy") => refuse("Incompatible plan options", "A destroy invokes no action."),
        [text] => text
            .parse()
            .map(Some)
            .map_err(|error: ParseError| Diagnostic::error(format!("Invalid target {text:?}")).detail(error.detail)),
    }
}

fn parse_replace(text: &str) -> Result<AbsResourceInstance, String> {
    let address: AbsResourceInstance = text.parse().map_err(|error: ParseError| error.detail)?;
    if address.resource.mode == ResourceMode::Managed {
        Ok(address)
    } else {
        Err("Only managed resources can be replaced.".into())
    }
}

fn refresh(args: &Args) -> Result<Refresh, Diagnostic> {
    let refuse = |other: &str| {
        let detail = format!("-minimal-refresh reads the objects that would change, and {other}. Give only one.");
        Err(Diagnostic::error("Incompatible refresh options").detail(detail))
    };
    match (args.switch("minimal-refresh"), args.enabled("refresh")) {
        (true, false) => refuse("-refresh=false reads none"),
        (true, true) if args.switch("refresh-only") => refuse("-refresh-only reads them all"),
        (true, true) => Ok(Refresh::Minimal),
        (false, true) => Ok(Refresh::All),
        (false, false) => Ok(Refresh::None),
    }
}

/// The order, if one is given.
pub(crate) fn order(args: &Args) -> Result<Option<Order>, Diagnostic> {
    let parse = |text| match text {
        "resources" => Ok(Order::Resources),
        "instances" => Ok(Order::Instances),
        _ => Err(Diagnostic::error("Invalid order option")
            .detail(format!("-order takes \"resources\", which is the default, or \"instances\", not {text:?}."))),
    };
    args.text("order").map(parse).transpose()
}

fn mode(args: &Args) -> Result<Mode, Diagnostic> {
    match (args.switch("destroy"), args.switch("refresh-only")) {
        (true, true) => {
            Err(Diagnostic::error("Incompatible plan mode options").detail("Give either -destroy or -refresh-only."))
        }
        (_, true) if !args.enabled("refresh") => Err(Diagnostic::error("Incompatible refresh options")
            .detail("With -refresh=false, -refresh-only would have nothing left to do.")),
        (_, true) => Ok(Mode::RefreshOnly),
        (true, _) => Ok(Mode::Destroy),
        _ => Ok(Mode::Normal),
    }
}
