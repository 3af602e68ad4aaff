//! The current folder as a `Workdir`: its options from the command line and the environment, and its user.

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, io};

use diag::Diagnostics;
use install::CliConfig;
use views::Paint;
use workdir::{Given, Notice, Options, Question, Shield, User, Workdir};

use crate::context::Context;
use crate::flags::{self, Args};
use crate::{cli_config, signals};

pub(crate) fn data_dir() -> PathBuf {
    sys::env::path("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into())
}

impl Context {
    pub(crate) fn workdir(&self, args: &Args) -> Workdir<'_> {
        let temp_directory = sys::env::path("TF_TEMP_DIR").or_else(|| sys::env::path("TMPDIR"));
        let state_file = |flag: &flags::Flag| Some((flag.name.into(), args.text(flag.name)?.into()));
        let options = Options {
            dialect: self.choice,
            data_dir: data_dir(),
            // A name that is not UTF-8 has to be refused, not taken for none.
            workspace: sys::env::path("TF_WORKSPACE").map(|name| name.to_string_lossy().into_owned()),
            original_directory: Some(self.original_dir.clone()),
            home: sys::env::path("HOME"),
            template_depth: sys::env::text("TF_TEMPLATE_RECURSION_DEPTH").and_then(|text| text.parse().ok()),
            temp_directory: self.original_dir.join(temp_directory.unwrap_or_else(|| "/tmp".into())),
            keeps_temp: args.switch("keep-temp"),
            excuses_outputs: sys::env::text("TF_WARN_OUTPUT_ERRORS").is_some(),
            variables: variables(args),
            asks_early: self.asks_for_variables,
            finds_local_modules: false,
            reattach: sys::env::text("TF_REATTACH_PROVIDERS"),
            parallelism: args.integer("parallelism").unwrap_or_default(),
            provider_parallelism: args.all("provider-parallelism").map(String::from).collect(),
            lock: args.enabled("lock"),
            lock_timeout: args.duration("lock-timeout").unwrap_or_default(),
            state_files: flags::STATE_FILES.iter().filter_map(state_file).collect(),
            stop: signals::stop(),
        };
        Workdir::open("", options, Arc::new(Terminal(self)))
    }
}

fn variables(args: &Args) -> Vec<Given> {
    let environment = env::vars_os().filter_map(|(name, text)| {
        let name = name.to_str()?.strip_prefix("TF_VAR_")?.into();
        Some(Given::Environment { name, text: text.to_string_lossy().into_owned() })
    });
    let options = args.options().filter_map(|(option, value)| match option {
        "var" => Some(Given::Flag(value.into())),
        "var-file" => Some(Given::File(value.into())),
        _ => None,
    });
    environment.chain(options).collect()
}

struct Terminal<'a>(&'a Context);

impl User for Terminal<'_> {
    fn note(&self, warnings: Diagnostics) {
        self.0.note(warnings);
    }

    fn notify(&self, notice: Notice<'_>) {
        let cx = self.0;
        let success = match notice {
            Notice::WaitingForLock => return cx.err.line("Acquiring state lock. This may take a few moments..."),
            Notice::Leftovers(warnings) => return cx.show(&warnings),
            Notice::BackendSet(kind) => {
                format!(
                    "Successfully configured the backend {kind:?}! It will be used until its configuration changes."
                )
            }
            Notice::BackendUnset(kind) => {
                format!("Successfully unset the backend {kind:?}. State is now kept in this folder.")
            }
        };
        if !cx.json {
            cx.out.line(format_args!("\n{}", cx.paint(Paint::Green, success)));
        }
    }

    fn keep(&self, document: Vec<u8>) {
        self.0.err.bytes(document);
    }

    fn cli_config(&self) -> &CliConfig {
        cli_config::load(self.0)
    }

    fn can_answer(&self) -> bool {
        self.0.can_prompt()
    }

    fn answer(&self, question: &Question<'_>) -> io::Result<String> {
        let ask = if question.is_secret { Context::ask_secret } else { Context::ask };
        ask(self.0, question.text, question.description)
    }

    fn shield(&self) -> Shield {
        Box::new(signals::watch())
    }
}
