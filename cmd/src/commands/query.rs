//! `terraform query`.

use addrs::ResourceMode;
use backend::Purpose;
use config::{FileName, Module};
use diag::{Diagnostic, PROGRAM};
use views::QueryView;

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::operation::{GeneratedConfig, Run};

pub(super) static COMMAND: Command = Command {
    name: "query",
    synopsis: "List existing objects",
    arity: Arity::between(0, 0),
    description: "Has providers search for the objects that the list blocks of .tfquery.hcl files describe, whether or not \
                  the state has them. It changes nothing.",
    flags: &[
        flags::INPUT,
        flags::LOCKING,
        flags::VARIABLES,
        &[
            Flag::text(
                "generate-config-out",
                "FILE",
                "Write a resource block and an import block for each result to this new file.",
            ),
            Flag::switch("json", "Print a stream of JSON events, one to a line, and ask no questions."),
        ],
    ],
    streams_events: true,
    narrates: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let draft = args.text("generate-config-out").map(|path| GeneratedConfig::new(path)?.draft()).transpose()?;
    let workdir = cx.workdir(args);
    let root = workdir.attempt(|diags| Some(workdir.read_root_to_query(".", diags)))?;
    check_has_work(&root.module)?;
    let run = Run::begin(cx, &workdir, root, Purpose::Plan)?;

    let text = (!cx.json).then(|| cx.out.printer());
    let view = QueryView::new(text, cx.events().cloned(), draft.as_ref().map(|draft| draft.printer()));
    run.end_with(|operation| operation.query(&view))?;
    let has_generated = view.finish(cx.style());
    draft.filter(|_| has_generated).map(|draft| draft.keep()).transpose()?;
    cx.show(&[]);
    Ok(SUCCESS)
}

fn check_has_work(module: &Module) -> Result<(), Diagnostic> {
    if !module.files.iter().any(|(path, _)| FileName::parse(path).is_some()) {
        let detail =
            format!("A query needs a .tf file that requires its providers, so that \"{PROGRAM} init\" installs them.");
        Err(Diagnostic::error("No configuration files").detail(detail))
    } else if !module.resources.keys().any(|address| address.mode == ResourceMode::List) {
        Err(Diagnostic::error("No resources to query")
            .detail("Add a list block, in a file whose name ends in .tfquery.hcl."))
    } else {
        Ok(())
    }
}
