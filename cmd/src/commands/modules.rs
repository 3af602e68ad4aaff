//! `terraform modules`.

use config::Config;
use serde::Serialize;

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::tree::{self, Tree};

pub(super) static COMMAND: Command = Command {
    name: "modules",
    synopsis: "Show the modules that the configuration calls",
    arity: Arity::between(0, 0),
    description: "Lists each module call with its source and the version that is installed.",
    flags: &[&[Flag::switch("json", "Print a JSON object.")], flags::VARIABLES],
    run,
    ..Command::DEFAULT
};

#[derive(Serialize)]
struct Entry {
    key: String,
    source: String,
    version: String,
}

fn run(cx: &Context, args: &Args) -> Outcome {
    let (config, _) = cx.workdir(args).load_config()?;
    if cx.json {
        let modules: Vec<_> = config.walk().skip(1).map(entry).collect();
        cx.out.line(serde_json::json!({ "format_version": "1.0", "modules": modules }));
    } else if config.children.is_empty() {
        cx.out.line("No modules found in configuration.");
    } else {
        cx.out.line(format_args!("\nModules declared by configuration:\n{}", tree::draw(branches(&config))));
    }
    Ok(SUCCESS)
}

fn entry(config: &Config) -> Entry {
    Entry {
        key: config.path.names().last().map(ToString::to_string).unwrap_or_default(),
        source: config.source.as_ref().map(ToString::to_string).unwrap_or_default(),
        version: config.version.as_ref().map(ToString::to_string).unwrap_or_default(),
    }
}

fn branches(config: &Config) -> Vec<Tree> {
    let branch = |(name, child): (&addrs::Name, &Config)| {
        let Entry { source, version, .. } = entry(child);
        let mut label = format!("{name:?}[{source}] {version}").trim_end().to_owned();
        let wanted = config.module.calls.get(name).and_then(|call| call.version.as_ref()?.expr.constant().ok());
        if let Some(wanted) = wanted.as_ref().and_then(cty::Value::as_str).filter(|wanted| *wanted != version) {
            label += &format!(" ({wanted})");
        }
        Tree::new(label).with_leaves(branches(child))
    };
    config.children.iter().map(branch).collect()
}
