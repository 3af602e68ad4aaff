//! What a traversal such as `aws_instance.web[0].id` refers to.

use std::fmt;

use addrs::{InstanceKey, Name, Resource, ResourceMode};
use diag::{Diagnostic, Span, did_you_mean};
use syntax::{Step, StepKind, Traversal};

#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub subject: Subject,
    /// The constant steps after the subject.
    pub remaining: Vec<Step>,
    /// Covers the subject, without the remaining steps.
    pub span: Span,
    /// `[count.index]` or `[each.key]` follows the subject, so only the instance with that key is used.
    pub by_own_key: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Variable(Name),
    Local(Name),
    /// `key` is [`InstanceKey::None`] unless a constant one is written.
    Resource {
        resource: Resource,
        key: InstanceKey,
    },
    /// `key` is [`InstanceKey::None`] unless a constant one is written.
    Module {
        call: Name,
        key: InstanceKey,
        output: Option<Name>,
    },
    CountIndex,
    EachKey,
    EachValue,
    SelfObject,
    Path(PathKind),
    Workspace,
    Applying,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PathKind {
    Module,
    Root,
    Cwd,
    Temp,
    Plan,
}

impl Subject {
    /// The name in `run.NAME`. Only a test gives that a meaning: elsewhere it is a resource.
    pub fn run(&self) -> Option<&Name> {
        self.managed_name("run")
    }

    /// The name in `output.NAME`. Only a test gives that a meaning: elsewhere it is a resource.
    pub fn output(&self) -> Option<&Name> {
        self.managed_name("output")
    }

    /// Whether the value can differ between the instances of one block.
    pub fn varies_by_instance(&self) -> bool {
        matches!(self, Self::CountIndex | Self::EachKey | Self::EachValue | Self::SelfObject)
    }

    fn managed_name(&self, type_name: &str) -> Option<&Name> {
        match self {
            Self::Resource { resource, .. }
                if resource.mode == ResourceMode::Managed && &*resource.type_name == type_name =>
            {
                Some(&resource.name)
            }
            _ => None,
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "var.{name}"),
            Self::Local(name) => write!(f, "local.{name}"),
            Self::Resource { resource, key } => write!(f, "{resource}{key}"),
            Self::Module { call, key, output: None } => write!(f, "module.{call}{key}"),
            Self::Module { call, key, output: Some(output) } => write!(f, "module.{call}{key}.{output}"),
            Self::CountIndex => f.write_str("count.index"),
            Self::EachKey => f.write_str("each.key"),
            Self::EachValue => f.write_str("each.value"),
            Self::SelfObject => f.write_str("self"),
            Self::Path(PathKind::Module) => f.write_str("path.module"),
            Self::Path(PathKind::Root) => f.write_str("path.root"),
            Self::Path(PathKind::Cwd) => f.write_str("path.cwd"),
            Self::Path(PathKind::Temp) => f.write_str("path.temp"),
            Self::Path(PathKind::Plan) => f.write_str("path.plan"),
            Self::Workspace => f.write_str("terraform.workspace"),
            Self::Applying => f.write_str("terraform.applying"),
        }
    }
}

/// The subject with the remaining steps.
impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.subject)?;
        self.remaining.iter().try_for_each(|step| f.write_str(&step_text(step)))
    }
}

/// A step as it is written, with its dot or brackets.
pub fn step_text(step: &Step) -> String {
    match &step.kind {
        StepKind::Attribute(name) => format!(".{name}"),
        StepKind::String(key) => format!("[{}]", syntax::quote(key)),
        StepKind::Number(index) => format!("[{index}]"),
    }
}

impl Reference {
    /// The remaining steps as a path into the subject's value.
    pub fn path(&self) -> cty::Path {
        let step = |step: &Step| match &step.kind {
            StepKind::Attribute(name) => Some(cty::Step::attr(name.clone())),
            StepKind::String(key) => Some(cty::Step::key(key.clone())),
            StepKind::Number(text) => Some(cty::Step::Index(whole_number(text)?.try_into().ok()?)),
        };
        self.remaining.iter().map_while(step).collect()
    }

    pub fn parse(traversal: &Traversal) -> Result<Self, Diagnostic> {
        let mut reader = Reader { traversal, taken: 0 };
        let subject = reader.subject()?;
        let (taken, remaining) = traversal.steps.split_at(reader.taken);
        let root = &traversal.root.span;
        let span = taken.last().map_or_else(|| root.clone(), |last| root.to(&last.span));
        Ok(Self { subject, remaining: remaining.to_vec(), span, by_own_key: false })
    }
}

struct Reader<'a> {
    traversal: &'a Traversal,
    taken: usize,
}

impl Reader<'_> {
    fn subject(&mut self) -> Result<Subject, Diagnostic> {
        let root = &self.traversal.root;
        match &*root.text {
            "var" => Ok(Subject::Variable(self.name("var.NAME")?)),
            "local" => Ok(Subject::Local(self.name("local.NAME")?)),
            "self" => Ok(Subject::SelfObject),
            "count" => self.one_of(&[("index", Subject::CountIndex)]),
            "each" => self.one_of(&[("key", Subject::EachKey), ("value", Subject::EachValue)]),
            "terraform" | "tofu" => self.one_of(&[("workspace", Subject::Workspace), ("applying", Subject::Applying)]),
            "path" => self.one_of(&[
                ("module", Subject::Path(PathKind::Module)),
                ("root", Subject::Path(PathKind::Root)),
                ("cwd", Subject::Path(PathKind::Cwd)),
                ("temp", Subject::Path(PathKind::Temp)),
                ("plan", Subject::Path(PathKind::Plan)),
            ]),
            "module" => self.module(),
            "data" => self.prefixed_resource(ResourceMode::Data, "data.TYPE.NAME"),
            "ephemeral" => self.prefixed_resource(ResourceMode::Ephemeral, "ephemeral.TYPE.NAME"),
            "list" => self.prefixed_resource(ResourceMode::List, "list.TYPE.NAME"),
            "resource" => self.prefixed_resource(ResourceMode::Managed, "resource.TYPE.NAME"),
            "action" => Err(self.invalid("An action has no value, and can be named only in an action_trigger.".into())),
            word @ ("template" | "lazy" | "arg") => Err(Diagnostic::error("Reserved symbol name")
                .detail(format!("{word:?} is reserved. For a resource of that type, write resource.{word}.NAME."))
                .at(&self.traversal.span())),
            word => match self.next_attribute() {
                Some(name) => self.resource(Resource::new(ResourceMode::Managed, root.text.clone(), name)),
                None => Err(self.invalid(format!(
                    "{word:?} is read as a resource type, which needs a name after it, as in TYPE.NAME. \
                     If you meant a string, put it in quotes."
                ))),
            },
        }
    }

    fn next_attribute(&mut self) -> Option<Name> {
        let StepKind::Attribute(name) = &self.traversal.steps.get(self.taken)?.kind else { return None };
        self.taken += 1;
        Some(name.clone())
    }

    fn name(&mut self, form: &str) -> Result<Name, Diagnostic> {
        self.next_attribute().ok_or_else(|| {
            let root = &self.traversal.root.text;
            self.invalid(format!("{root:?} is not a value by itself, and cannot be indexed. Write {form}."))
        })
    }

    fn invalid(&self, detail: String) -> Diagnostic {
        let span = self.traversal.steps.get(self.taken).map_or_else(|| self.traversal.span(), |step| step.span.clone());
        Diagnostic::error("Invalid reference").topic(diag::Topic::IncompleteReference).detail(detail).at(&span)
    }

    fn one_of(&mut self, choices: &[(&str, Subject)]) -> Result<Subject, Diagnostic> {
        let root = &self.traversal.root.text;
        let given = self.next_attribute();
        if let Some((_, subject)) = choices.iter().find(|(name, _)| Some(*name) == given.as_deref()) {
            return Ok(subject.clone());
        }
        let forms = choices.iter().map(|(name, _)| format!("{root}.{name}")).collect::<Vec<_>>().join(" or ");
        let Some(given) = given else {
            return Err(self.invalid(format!("{root:?} is not a value by itself. Write {forms}.")));
        };
        let suggestion = did_you_mean(&given, choices.iter().map(|(name, _)| name));
        Err(Diagnostic::error(format!("Invalid {root:?} attribute"))
            .detail(format!("There is no {root}.{given}, only {forms}.{suggestion}"))
            .at(&self.traversal.span()))
    }

    fn key(&mut self) -> Result<InstanceKey, Diagnostic> {
        let Some(step) = self.traversal.steps.get(self.taken) else { return Ok(InstanceKey::None) };
        let key = match &step.kind {
            StepKind::Attribute(_) => return Ok(InstanceKey::None),
            StepKind::String(key) => InstanceKey::Str(cty::text::normalize(key).into()),
            StepKind::Number(text) => InstanceKey::Int(whole_number(text).ok_or_else(|| {
                Diagnostic::error("Invalid index key")
                    .detail(format!("An instance's key is a string or a whole number, and {text} is neither."))
                    .at(&step.span)
            })?),
        };
        self.taken += 1;
        Ok(key)
    }

    fn prefixed_resource(&mut self, mode: ResourceMode, form: &str) -> Result<Subject, Diagnostic> {
        let resource = Resource::new(mode, self.name(form)?, self.name(form)?);
        self.resource(resource)
    }

    fn resource(&mut self, resource: Resource) -> Result<Subject, Diagnostic> {
        Ok(Subject::Resource { resource, key: self.key()? })
    }

    fn module(&mut self) -> Result<Subject, Diagnostic> {
        let call = self.name("module.NAME")?;
        let key = self.key()?;
        let output = self.next_attribute();
        if output.is_none() && self.taken < self.traversal.steps.len() {
            return Err(
                self.invalid("A module instance cannot be indexed. Name one of its outputs after a dot.".into())
            );
        }
        Ok(Subject::Module { call, key, output })
    }
}

fn whole_number(text: &str) -> Option<i64> {
    text.parse().ok().or_else(|| {
        let number: f64 = text.parse().ok()?;
        (number.fract() == 0.0 && number < 2f64.powi(53)).then_some(number as i64)
    })
}
