//! `templatefile` and `templatestring`.

use std::sync::LazyLock;

use cty::{Marks, Str, Type, Value};
use diag::{Diagnostic, Diagnostics, SourceFile};
use functions::Error;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::calls::{Site, marks_of_reading};
use super::nesting::{self, Nesting};
use super::special::signature;
use super::{Evaluator, MAX_PASSES, Place, Surroundings};
use crate::{Expr, Source};

/// How many parsed templates are kept.
const MAX_KEPT: usize = 1024;

/// Templates by name and text. A file is still read at each call, since a resource may have written it meanwhile.
static PARSED: LazyLock<Mutex<FxHashMap<(String, String), Expr>>> = LazyLock::new(Mutex::default);

impl Evaluator<'_> {
    pub(super) fn call_template_file(&mut self, site: Site) -> Value {
        self.call_template(site, "templatefile", |evaluator, path, variables, nesting| {
            let Some(name) = path.as_str().filter(|_| variables.is_known() && !evaluator.files_unread) else {
                return Ok(Value::DYNAMIC);
            };
            let text = site.scope.functions().read_text(name);
            let (signature, outcome) =
                (signature("templatefile"), text.as_deref().map(Value::string).map_err(Error::clone));
            if evaluator.witnessed(site, signature, Source::File, std::slice::from_ref(path), outcome)?.is_unknown() {
                return Ok(Value::DYNAMIC);
            }
            let text = text?;
            functions::refuse_utf16(&text)?;
            let template = parse(name.to_owned(), text).map_err(|errors| Error::new(errors.to_string()))?;
            evaluator.render(&template, variables, Place::TemplateFile, nesting)
        })
    }

    pub(super) fn call_template_string(&mut self, site: Site, by_reference: bool) -> Value {
        self.call_template(site, "templatestring", |evaluator, text, variables, nesting| {
            if !by_reference && !site.scope.functions().dialect.takes_literal_templates() {
                let advice = "the template must be given by a reference, such as local.template; \
                              to fill in text that is written here, interpolate directly";
                return Err(Error::argument(0, advice));
            }
            let Some(text) = text.as_str().filter(|_| variables.is_known()) else {
                return Ok(Value::unknown_not_null(Type::String));
            };
            let template = parse("<templatestring argument>".to_owned(), text.to_owned())
                .map_err(|errors| Error::argument(0, errors.to_string()))?;
            let result = evaluator.render(&template, variables, Place::TemplateString, nesting)?;
            let converted = match evaluator.residuals {
                Some(residuals) => residuals.convert(&result, &crate::TypeConstraint::of(Type::String)),
                None => cty::convert(&result, &Type::String).map(Value::refine_not_null),
            };
            converted.map_err(|error| Error::new(format!("the template's result is not text: {error}")))
        })
    }

    /// Checks the two arguments, a string and the variables, and passes them to `body`. The string has lost its marks.
    fn call_template(
        &mut self,
        site: Site,
        name: &str,
        body: impl FnOnce(&mut Self, &Value, &Value, Nesting) -> Result<Value, Error>,
    ) -> Value {
        let signature = signature(name);
        let arguments = self.arguments(site, signature);
        let Some([source, variables]) = arguments.as_deref() else { return self.residual_call(site.call) };
        let marks = source.marks() | &variables.deep_marks() | marks_of_reading(std::slice::from_ref(source));
        let result = match cty::convert(source.unmarked(), &Type::String) {
            _ if source.is_null() => Err(Error::argument(0, "it must not be null")),
            _ if variables.is_null() => Err(Error::argument(1, "it must not be null")),
            Err(error) => Err(Error::argument(0, error.message)),
            Ok(source) => self.enter_template(site).and_then(|nesting| body(self, &source, variables, nesting)),
        };
        match result {
            Ok(result) if self.residuals.is_some() && result.is_unknown() && result.token().is_none() => {
                self.residual_call(site.call)
            }
            Ok(result) => result.with_marks(&marks),
            Err(mut error) => {
                if marks.has(&Marks::SECRET) {
                    error.message = withhold(&error.message, source);
                }
                self.fail_call(site, signature, &error);
                self.residual_call(site.call)
            }
        }
    }

    fn enter_template(&mut self, site: Site) -> Result<Nesting, Error> {
        self.passes += if self.nesting.is_in_template() { nesting::PASSES } else { 0 };
        if self.passes > MAX_PASSES {
            let detail = "These templates call each other too often. Look for one that calls itself more than once.";
            self.refuse(|| Diagnostic::error("Too many nested templates").detail(detail).at(&site.call.name.span));
            return Err(Error::new(detail));
        }
        self.nesting.deeper(&site.scope.functions())
    }

    fn render(&mut self, template: &Expr, variables: &Value, place: Place, nesting: Nesting) -> Result<Value, Error> {
        let if_read = marks_of_reading(std::slice::from_ref(variables));
        let variables = variables.unmarked_deep();
        if !variables.ty().is_mapping() {
            return Err(Error::argument(1, "it must be a map or an object"));
        }
        if let Some(name) = variables.keys().iter().find(|name| !syntax::is_identifier(name)) {
            return Err(Error::argument(1, format!("{name:?} cannot be the name of a variable in a template")));
        }
        let program = template.program();
        if let Some(free) = program.free.iter().find(|free| variables.get_key(&free.root).is_none()) {
            let suggestion = diag::did_you_mean(&free.root, variables.keys());
            let message = format!("it has no key {:?}, which is used at {}.{suggestion}", free.root, free.span);
            return Err(Error::argument(1, message));
        }
        let names: Vec<(Str, Value)> = variables.entries().map(|(name, value)| (name.clone(), value.clone())).collect();
        let surroundings = Surroundings { names: &names, place, ..self.surroundings };
        let mut errors = Diagnostics::new();
        let Some(mut inner) = Evaluator::start(program, surroundings, &mut errors) else {
            return Err(Error::new(errors.to_string()));
        };
        (inner.passes, inner.nesting) = (self.passes, nesting);
        inner.files_unread |= self.files_unread;
        let result = inner.eval(&program.node);
        self.passes = inner.passes;
        self.refusal = self.refusal.take().or(inner.refusal);
        match inner.reported.first() {
            Some(error) => Err(Error::new(abridged(error.to_string()))),
            None if result.is_null() => Err(Error::new("the template's result is null")),
            None if inner.has_read => Ok(result.with_marks(&if_read)),
            None => Ok(result),
        }
    }
}

/// Each level of templates puts its place in front of the cause, so a long message loses its middle.
fn abridged(mut message: String) -> String {
    const KEPT: usize = 1000;
    if message.len() > 3 * KEPT {
        let middle = message.floor_char_boundary(KEPT)..message.ceil_char_boundary(message.len() - KEPT);
        message.replace_range(middle, " ... ");
    }
    message
}

/// A message may quote the variables, which have lost their marks, so only the place that it starts with is kept.
fn withhold(message: &str, source: &Value) -> String {
    let hidden = "the reason is hidden, since an argument is sensitive or ephemeral";
    let name = source.as_str().filter(|_| !source.marks().has(&Marks::SECRET));
    match message.split_once(": ").filter(|(place, _)| name.is_some_and(|name| place.starts_with(name))) {
        Some((place, rest)) => format!("{place}: {}; {hidden}", rest.split(';').next().unwrap_or_default()),
        None => hidden.to_owned(),
    }
}

fn parse(name: String, text: String) -> Result<Expr, Diagnostics> {
    let key = (name, text);
    if let Some(template) = PARSED.lock().get(&key) {
        return Ok(template.clone());
    }
    let mut diags = Diagnostics::new();
    let template = Expr::native(syntax::parse_template(&SourceFile::new(&key.0, &key.1), &mut diags));
    if diags.has_errors() {
        return Err(diags);
    }
    let mut parsed = PARSED.lock();
    if parsed.len() >= MAX_KEPT {
        parsed.clear();
    }
    parsed.insert(key, template.clone());
    Ok(template)
}
