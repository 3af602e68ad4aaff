//! `terraform import`.

use addrs::{AbsResourceInstance, ResourceMode};
use backend::Purpose;
use config::Config;
use diag::{Diagnostic, Diagnostics};
use views::Paint;

use crate::address;
use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::operation::Run;

pub(super) static COMMAND: Command = Command {
    name: "import",
    synopsis: "Take an existing object under management",
    operands: "ADDRESS ID",
    arity: Arity::exactly(2, "Wrong number of arguments"),
    description: "Reads the object with this ID and records it in the state at ADDRESS, which must have a resource \
                  block. The provider's documentation says what an ID looks like. An \"import\" block does the same as \
                  part of a plan.",
    flags: &[
        flags::INPUT,
        flags::LOCKING,
        flags::STATE_FILES,
        flags::VARIABLES,
        flags::IDLE_TARGET,
        flags::IGNORE_REMOTE_VERSION,
        &[
            Flag::text("config", "DIR", "Read the configuration from this folder instead of the working one."),
            Flag::integer("parallelism", ""),
            Flag { help: "", ..flags::PROVIDER_PARALLELISM },
        ],
    ],
    narrates: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let address: AbsResourceInstance = address::parse("<import-address>", args.operand(0))?;
    if address.resource.mode != ResourceMode::Managed {
        let summary = "A managed resource address is required. Importing into a data resource is not allowed.";
        return Err(Diagnostic::error(summary).into());
    }
    let (workdir, directory) = (cx.workdir(args), args.text("config").unwrap_or("."));
    let root = std::path::Path::new(directory).is_dir().then(|| workdir.load_root(directory)).transpose()?;
    let root = root.filter(|root| !root.module.files.is_empty()).ok_or_else(|| {
        Diagnostic::error("No Terraform configuration files").detail(format!(
            "The folder {directory:?} has no .tf file. An object needs a resource block to be imported to."
        ))
    })?;
    // As in Terraform, the default folder goes by its absolute path from here on, in diagnostics and in `path.module`.
    let root = match std::env::current_dir() {
        Ok(current) if args.text("config").is_none() => {
            workdir.read_root(&current.to_string_lossy(), &mut Diagnostics::new())
        }
        _ => root,
    };
    let run = Run::begin(cx, &workdir, root, Purpose::Import)?;
    check_configured(run.operation.config(), &address)?;
    run.end_with(|operation| operation.import(&address, args.operand(1)))?;
    cx.out.line(cx.paint(Paint::Green, format!("\nImport successful!\n\n{address} is now in the state.")));
    Ok(SUCCESS)
}

fn check_configured(config: &Config, address: &AbsResourceInstance) -> Result<(), Diagnostic> {
    let path = address.module.path();
    let module = config.descendant(&path).ok_or_else(|| {
        Diagnostic::error("Import to non-existent module").detail(format!("The configuration does not call {path}."))
    })?;
    if module.module.resources.contains_key(&address.resource) {
        return Ok(());
    }
    let (kind, name) = (&address.resource.type_name, &address.resource.name);
    Err(Diagnostic::error(format!("resource address \"{address}\" does not exist in the configuration.")).detail(
        format!("First add a block for it in {:?}:\n\n  resource {kind:?} {name:?} {{\n  }}", module.directory),
    ))
}
