//! The actions that a plan invokes, as people review them.

use addrs::AbsActionInstance;
use cty::Value;
use diag::Diagnostic;
use plan::Invocation;
use provider::Kind;

use super::groups::grouped;
use crate::diff::{Canvas, Options, Pair, compare_block};
use crate::{Paint, Schemas, Style};

/// The blocks that follow a resource's diff, given the invocations that its change triggers.
pub(super) fn triggered_text(
    invocations: &[Invocation],
    schemas: &Schemas,
    style: Style,
) -> Result<String, Diagnostic> {
    let mut canvas = Canvas::for_state(style);
    for together in invocations.chunk_by(|a, b| a.is_before() == b.is_before()) {
        let moment = if together[0].is_before() { "before" } else { "after" };
        canvas.push("\n");
        canvas.paint(Paint::Bold, &format!("    # Actions to be invoked {moment} this change in order:"));
        canvas.push("\n");
        together.iter().try_for_each(|invocation| push_block(&mut canvas, invocation, schemas))?;
    }
    Ok(canvas.text)
}

/// The block for an invocation that `-invoke` has asked for.
pub(super) fn requested_text(invocation: &Invocation, schemas: &Schemas, style: Style) -> Result<String, Diagnostic> {
    let mut canvas = Canvas::for_state(style);
    canvas.push("\n");
    canvas.paint(Paint::Bold, &format!("  # {}", invocation.action));
    canvas.push(" will be invoked\n");
    push_block(&mut canvas, invocation, schemas).map(|()| canvas.text)
}

fn push_block(canvas: &mut Canvas, invocation: &Invocation, schemas: &Schemas) -> Result<(), Diagnostic> {
    let (action, provider) = (&invocation.action.action, &invocation.provider.provider);
    let schema = schemas.get(provider).and_then(|schema| schema.get(Kind::Action, &action.type_name));
    let schema = schema.ok_or_else(|| {
        Diagnostic::error("Missing action schema")
            .detail(format!("{action} cannot be shown: {provider} has no schema for it."))
    })?;
    canvas.text.extend(["    action \"", &action.type_name, "\" \"", &action.name, "\" {\n        config "]);
    let nothing = Value::null(schema.ty.clone());
    let diff = compare_block(Pair::new(&nothing, &invocation.config), &schema.block);
    canvas.draw(&diff, Options::EVERYTHING.deeper().deeper());
    canvas.push("\n    }\n");
    Ok(())
}

/// A name for the invocations of each action block.
pub(super) fn names<'a>(actions: impl Iterator<Item = &'a AbsActionInstance>) -> Vec<(String, usize)> {
    let name = |alike: Vec<&AbsActionInstance>| {
        let (first, count) = (alike[0], alike.len());
        let name = match alike.iter().all(|other| *other == first) {
            true => first.to_string(),
            false if first.module.is_root() => first.action.to_string(),
            false => format!("{}.{}", first.module.path(), first.action),
        };
        (if count == 1 { name } else { format!("{name} ({count} times)") }, count)
    };
    grouped(actions, |it| (it.module.path(), &it.action)).into_iter().map(name).collect()
}
