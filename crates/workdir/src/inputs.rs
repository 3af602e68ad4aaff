//! Values for the root module's variables: from the environment, files, flags and prompts.

use std::collections::BTreeMap;
use std::path::Path;

use addrs::Name;
use config::{Files, Module, Variable};
use cty::Value;
use diag::{Diagnostic, Diagnostics, SourceFile, Span};
use engine::{VariableSource, VariableValue, Variables};
use lang::{Body, BodySchema, Expr};

use crate::{Question, User, Workdir};

/// How many undeclared names get a warning each, before the rest are counted in one.
const NAMED_WARNINGS: usize = 2;

/// One source of values that a caller names.
#[derive(Clone)]
pub enum Given {
    /// `TF_VAR_*`, which every other source overrides.
    Environment {
        name: Name,
        text: String,
    },
    /// `NAME=VALUE`.
    Flag(String),
    File(String),
    Value {
        name: Name,
        value: Value,
    },
}

/// What was given for one name. It is read only once the declaration is known, and only if nothing overrides it.
#[derive(Clone)]
pub(crate) enum Input {
    Environment(String),
    Flag(String),
    Prompt(String),
    Value(Value),
    File { expr: Expr, span: Span, automatic: bool },
}

/// The winning input for each name.
#[derive(Clone, Default)]
pub struct Inputs(pub(crate) BTreeMap<Name, Input>);

impl Workdir<'_> {
    pub fn inputs(&self) -> crate::Result<Inputs> {
        self.attempt(|diags| Some(self.read_inputs(diags)))
    }

    /// They are read only once, since a file may be a pipe.
    pub fn read_inputs(&self, diags: &mut Diagnostics) -> Inputs {
        let mut kept = self.inputs.lock();
        let (inputs, mistakes) = kept.get_or_insert_with(|| {
            let mut mistakes = Diagnostics::new();
            (self.gather_inputs(&mut mistakes), mistakes)
        });
        diags.extend(mistakes.clone());
        inputs.clone()
    }

    /// Asks for a variable that has no input, and keeps the answer for the rest of the work.
    pub(crate) fn inputs_with(&self, variable: &Variable) -> crate::Result<Inputs> {
        let mut inputs = self.inputs()?;
        inputs.ask_for(&*self.user, [variable].into_iter());
        *self.inputs.lock() = Some((inputs.clone(), Diagnostics::new()));
        Ok(inputs)
    }

    /// Later sources win: the environment, the automatically loaded files, then the rest in the order given.
    fn gather_inputs(&self, diags: &mut Diagnostics) -> Inputs {
        let mut inputs = Inputs::default();
        for given in &self.options.variables {
            if let Given::Environment { name, text } = given {
                inputs.0.insert(name.clone(), Input::Environment(text.clone()));
            }
        }
        self.add_automatic_files(&mut inputs, "", diags);
        for given in &self.options.variables {
            match given {
                Given::Environment { .. } => {}
                Given::Flag(flag) => inputs.add_flag(flag, diags),
                Given::File(path) => inputs.add_file(&self.files(), path, false, diags),
                Given::Value { name, value } => _ = inputs.0.insert(name.clone(), Input::Value(value.clone())),
            }
        }
        inputs
    }

    /// Adds the files in a subfolder that load without being named.
    pub fn add_automatic_files(&self, inputs: &mut Inputs, folder: &str, diags: &mut Diagnostics) {
        for name in config::automatic_variable_files(&self.base().join(folder)) {
            inputs.add_file(&self.files(), &Path::new(folder).join(name).to_string_lossy(), true, diags);
        }
    }
}

impl Inputs {
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn add_flag(&mut self, flag: &str, diags: &mut Diagnostics) {
        // The text is not repeated, since it may be a secret that lost its name.
        let problem = match flag.split_once('=') {
            None => "One -var option has no equals sign.".to_owned(),
            Some((name, _)) if name.ends_with(' ') => format!("The name {name:?} ends in a space."),
            Some((name, text)) => return drop(self.0.insert(name.into(), Input::Flag(text.into()))),
        };
        let detail = format!("{problem} Write the name, \"=\" and the value with nothing between: -var 'size=2'.");
        diags.push(Diagnostic::error("Invalid -var option").detail(detail));
    }

    fn add_file(&mut self, files: &Files, path: &str, automatic: bool, diags: &mut Diagnostics) {
        let bytes = files.read(path);
        let bytes = bytes.map_err(|error| Diagnostic::error("Failed to read variables file").detail(&error.detail));
        let Some(bytes) = diags.report(bytes) else { return };
        let before = diags.len();
        let body = lang::parse_values_file(path, &bytes, diags);
        if diags.has_errors_since(before) || (!body.is_json() && declares_variables(&body, diags)) {
            return;
        }
        for attribute in body.just_attributes(diags) {
            self.0.insert(attribute.name.text, Input::File { expr: attribute.expr, span: attribute.span, automatic });
        }
    }

    /// The values given for declared variables. The other names are reported.
    pub fn values(&self, module: &Module, diags: &mut Diagnostics) -> Variables {
        self.report_undeclared(|name| module.variables.contains_key(name), module, diags);
        let value = |variable: &Variable| Some((variable.name.clone(), self.value(variable, diags)?));
        module.variables.values().filter_map(value).collect()
    }

    /// As [`Inputs::values`], for an operation that needs every variable: it asks for those that are missing.
    pub(crate) fn complete_values(mut self, user: &dyn User, module: &Module, diags: &mut Diagnostics) -> Variables {
        let required = || module.variables.values().filter(|variable| variable.default.is_none());
        self.ask_for(user, required());
        let values = self.values(module, diags);
        let missing = required().filter(|variable| !values.contains_key(&variable.name));
        diags.extend(missing.map(|variable| no_value(&variable.name, "it has no default").at(&variable.span)));
        values
    }

    /// Asks for each of these variables that has no input, where questions are allowed and for as long as answers come.
    pub(crate) fn ask_for<'a>(&mut self, user: &dyn User, variables: impl Iterator<Item = &'a Variable>) {
        for variable in variables.filter(|_| user.can_answer()) {
            if !self.0.contains_key(&variable.name) {
                let Ok(answer) = ask(user, variable) else { break };
                self.0.insert(variable.name.clone(), Input::Prompt(answer));
            }
        }
    }

    pub fn value(&self, variable: &Variable, diags: &mut Diagnostics) -> Option<VariableValue> {
        let (text, source) = match self.0.get(&variable.name)? {
            Input::Environment(text) => (text, VariableSource::Environment),
            Input::Flag(text) => (text, VariableSource::Flag),
            Input::Prompt(text) => (text, VariableSource::Prompt),
            Input::Value(value) => return Some(remembered(value.clone(), variable).into()),
            Input::File { expr, span, .. } => {
                if variable.marks().is_empty() {
                    span.disclose();
                }
                let value = remembered(diags.report(expr.constant())?, variable);
                return Some(VariableValue { value, source: VariableSource::File(expr.span().clone()) });
            }
        };
        let value = remembered(diags.report(parse(text, variable))?, variable);
        Some(VariableValue { value, source })
    }

    /// Reports the errors, but no warnings, for a command that has no use for the values.
    pub fn check(&self, module: &Module, diags: &mut Diagnostics) {
        module.variables.values().for_each(|variable| drop(self.value(variable, diags)));
        let is_flag = |name: &Name| matches!(self.0.get(name), Some(Input::Flag(_)));
        self.report_undeclared(|name| module.variables.contains_key(name) || !is_flag(name), module, diags);
    }

    /// A warning for each value in a file that no variable takes.
    pub fn undeclared_in_files(&self, module: &Module) -> Diagnostics {
        let mut warnings = Diagnostics::new();
        let is_flag = |name: &Name| matches!(self.0.get(name), Some(Input::Flag(_)));
        self.report_undeclared(|name| module.variables.contains_key(name) || is_flag(name), module, &mut warnings);
        warnings
    }

    /// With no declaration to go by, text is an expression if it can be read as a constant one.
    pub fn undeclared_value(&self, name: &Name, diags: &mut Diagnostics) -> Option<VariableValue> {
        let value = match self.0.get(name)? {
            Input::File { expr, .. } => diags.report(expr.constant())?,
            Input::Value(value) => value.clone(),
            Input::Environment(text) | Input::Flag(text) | Input::Prompt(text) => {
                parse_expression(text, name).unwrap_or_else(|_| Value::string(text.as_str()))
            }
        };
        Some(value.into())
    }

    /// A flag for no variable is a mistake. A file may serve several configurations, and the environment any number.
    pub(crate) fn report_undeclared(&self, declared: impl Fn(&Name) -> bool, module: &Module, diags: &mut Diagnostics) {
        let mut in_files = 0;
        for (name, input) in self.0.iter().filter(|(name, _)| !declared(name)) {
            let detail = |source: &str| match diag::did_you_mean(name, module.variables.keys()) {
                _ if module.variables.contains_key(name) => {
                    format!(
                        "{source} sets {name:?}, which was not set when the plan was made. Make a new plan to use it."
                    )
                }
                hint => format!("{source} sets {name:?}, for which the root module has no variable block.{hint}"),
            };
            match input {
                Input::Flag(_) => diags.push(Diagnostic::error("Value for undeclared variable").detail(detail("-var"))),
                Input::Value(_) => {
                    diags.push(Diagnostic::error("Value for undeclared variable").detail(detail("The caller")))
                }
                Input::File { expr, .. } if expr.constant().is_ok() => {
                    in_files += 1;
                    if in_files <= NAMED_WARNINGS {
                        let detail = detail(expr.span().file().name());
                        diags.push(Diagnostic::warning("Value for undeclared variable").detail(detail));
                    }
                }
                _ => {}
            }
        }
        if in_files > NAMED_WARNINGS {
            let detail = format!("Files set {} more that the root module does not declare.", in_files - NAMED_WARNINGS);
            diags.push(Diagnostic::warning("Values for undeclared variables").detail(detail));
        }
    }
}

pub(crate) fn no_value(name: &str, reason: &str) -> Diagnostic {
    Diagnostic::error("No value for required variable").detail(format!(
        "The variable {name:?} is not set, and {reason}. Set it with -var, with -var-file or in the environment as \
         TF_VAR_{name}."
    ))
}

fn declares_variables(body: &Body, diags: &mut Diagnostics) -> bool {
    let schema = BodySchema { required: &[], optional: &[], blocks: &[("variable", &["name"])] };
    let (content, _) = body.partial_content(&schema, &mut Diagnostics::new());
    for block in &content.blocks {
        let name = block.labels.first().map_or("NAME", |name| &name.text);
        diags.push(Diagnostic::error("Variable declaration in .tfvars file").at(&block.header).detail(format!(
            "A variables file only sets values. Move this block to a .tf file, and here write:\n    {name} = <value>"
        )));
    }
    !content.blocks.is_empty()
}

fn ask(user: &dyn User, variable: &Variable) -> std::io::Result<String> {
    user.answer(&Question {
        text: &format!("var.{}", variable.name),
        description: variable.description.as_deref().unwrap_or_default(),
        is_secret: variable.sensitive || variable.ephemeral,
    })
}

fn parse(text: &str, variable: &Variable) -> Result<Value, Diagnostics> {
    if variable.takes_literal_text { Ok(Value::string(text)) } else { parse_expression(text, &variable.name) }
}

fn parse_expression(text: &str, name: &str) -> Result<Value, Diagnostics> {
    let mut diags = Diagnostics::new();
    let source = SourceFile::new(format!("<value for var.{name}>"), text);
    source.conceal();
    let expr = syntax::parse_expression(&source, &mut diags);
    if diags.has_errors() { Err(diags) } else { Expr::native(expr).constant() }
}

/// A secret's value may be quoted before the engine has seen it, or in the form that it had before conversion.
fn remembered(value: Value, variable: &Variable) -> Value {
    lang::remember_secrets(&value.clone().with_marks(&variable.marks()));
    value
}
