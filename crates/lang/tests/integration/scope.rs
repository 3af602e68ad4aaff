//! A scope of variables, with one provider function that counts its calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cty::{Type, Value};
use diag::{Diagnostic, Diagnostics, SourceFile};
use functions::{Parameter, Signature};
use lang::{Expr, Memo, MissingFunction, ProviderFunction, Reference, Resolved, Scope, Subject};

pub(crate) struct TestScope {
    pub variables: Value,
    pub index: usize,
    pub memo: Option<Memo>,
    pub echo: Arc<Echo>,
}

pub(crate) struct Echo {
    signature: Signature,
    pub calls: AtomicUsize,
}

pub(crate) fn parse(text: &str) -> Expr {
    let mut diags = Diagnostics::new();
    let expr = syntax::parse_expression(&SourceFile::new("test", text), &mut diags);
    assert!(diags.is_empty(), "{text}: {diags}");
    Expr::native(expr)
}

impl TestScope {
    /// Takes the variables from an expression for an object.
    pub(crate) fn new(variables: &str) -> Self {
        let parameters = vec![Parameter::new("value", Type::Dynamic)];
        let signature = Signature { parameters, variadic: None, return_type: Type::Dynamic };
        let echo = Arc::new(Echo { signature, calls: AtomicUsize::new(0) });
        let empty = Self { variables: Value::NULL, index: 0, memo: None, echo };
        Self { variables: empty.run(&parse(variables)).unwrap(), ..empty }
    }

    pub(crate) fn run(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        let mut diags = Diagnostics::new();
        let value = expr.evaluate(self, &mut diags);
        if diags.has_errors() { Err(diags) } else { Ok(value) }
    }
}

impl Scope for TestScope {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        match &reference.subject {
            Subject::Variable(name) => Ok(Resolved::Whole(self.variables.get_attr(name).unwrap().clone())),
            Subject::CountIndex => Ok(Resolved::Whole(Value::number(self.index))),
            other => Err(Diagnostic::error(format!("No {other}"))),
        }
    }

    fn functions(&self) -> functions::Context<'_> {
        functions::Context::default()
    }

    fn provider_function(&self, _: &str, _: &str) -> Result<Arc<dyn ProviderFunction>, MissingFunction> {
        Ok(self.echo.clone())
    }

    fn memo(&self) -> Option<&Memo> {
        self.memo.as_ref()
    }
}

impl ProviderFunction for Echo {
    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn call(&self, arguments: &[Value]) -> Result<Value, functions::Error> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        Ok(arguments[0].clone())
    }
}
