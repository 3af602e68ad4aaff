//! `terraform output`.

use std::collections::BTreeMap;

use cty::{Type, Value};
use diag::Diagnostic;
use state::Output;

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};

pub(super) static COMMAND: Command = Command {
    name: "output",
    synopsis: "Show the root module's outputs",
    operands: "[NAME]",
    arity: Arity { too_many: "Unexpected argument", ..Arity::between(0, 1) },
    description: "Shows the outputs that the last apply saved. Sensitive ones are hidden in the list, and shown when \
                  asked for by name or with -json.",
    flags: &[
        flags::VARIABLES,
        &[
            Flag::switch("json", "Print JSON."),
            flags::SHOW_SENSITIVE,
            Flag::switch("raw", "Print a string, number or bool as it is, with no quotes and no line break."),
            Flag::text("state", "FILE", "Read this state file instead of the workspace's state."),
        ],
    ],
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let (name, raw) = (args.operands.first().filter(|name| !name.is_empty()), args.switch("raw"));
    if raw && cx.json {
        return Err(Diagnostic::error("Invalid output format").detail("Give either -raw or -json.").into());
    } else if raw && name.is_none() {
        return Err(Diagnostic::error("Output name required").detail("-raw prints one output; name it.").into());
    }
    let workdir = cx.workdir(args);
    let outputs = workdir.read_state(&*workdir.load_settings()?)?.map(|file| file.state.outputs).unwrap_or_default();
    match name {
        // As in Terraform, this is no failure even when a name is given.
        _ if outputs.is_empty() && !cx.json => {
            if !raw {
                let detail = "The state has no outputs. Those in the configuration are saved by the next apply.";
                cx.show(&[Diagnostic::warning("No outputs found").detail(detail)]);
            }
        }
        None if cx.json => cx.print(|out| views::print_outputs_json(out, &outputs)),
        None => cx.out.text(&views::outputs_text(&outputs, cx.style())),
        Some(name) if raw => cx.out.bytes(raw_text(name, find(&outputs, name)?)?),
        Some(name) if cx.json => {
            let value = find(&outputs, name)?;
            cx.out.text(&views::Json::line(|json| json.value(value)));
        }
        Some(name) => cx.out.line(views::format_value(find(&outputs, name)?)),
    }
    Ok(SUCCESS)
}

fn find<'a>(outputs: &'a BTreeMap<String, Output>, name: &str) -> Result<&'a Value, Diagnostic> {
    outputs.get(name).map(|output| &output.value).ok_or_else(|| {
        Diagnostic::error(format!("Output {name:?} not found")).detail(format!(
            "The state has no output of that name. A new one is saved by the next apply, unless it is null.{}",
            diag::did_you_mean(name, outputs.keys()),
        ))
    })
}

fn raw_text(name: &str, value: &Value) -> Result<String, Diagnostic> {
    let text = cty::convert(value, &Type::String).ok().and_then(|text| text.as_str().map(String::from));
    text.ok_or_else(|| {
        let kind = if value.is_null() { "null".into() } else { value.ty().friendly_name() };
        Diagnostic::error("Unsupported value for raw output")
            .detail(format!("-raw prints strings, numbers and bools, and {name:?} is {kind}. Use -json for it."))
    })
}
