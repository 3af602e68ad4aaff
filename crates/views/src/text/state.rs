//! State as `show` and `state show` print it.

use addrs::{AbsResourceInstance, Provider};
use cty::Marks;
use diag::Diagnostic;
use state::{Object, State};

use super::echo::hide_echo;
use super::header::push_block_header;
use crate::diff::{Canvas, Options, Pair, compare, compare_block};
use crate::module_tree::ModuleTree;
use crate::schemas::StoredObject;
use crate::{Printer, Schemas, Style};

/// Prints every object and output. After an error nothing has been printed.
pub fn print_state(printer: &Printer, state: &State, schemas: &Schemas, style: Style) -> Result<(), Diagnostic> {
    if state.is_empty() {
        printer.print("The state file is empty. No resources are represented.\n");
        return Ok(());
    }
    let objects = StoredObject::all(state, schemas)?;
    print_module(printer, &ModuleTree::new(&objects, |object| &object.address), false, style);
    let mut canvas = Canvas::for_state(style);
    if !state.outputs.is_empty() {
        canvas.push("\n\nOutputs:\n\n");
    }
    for (name, output) in &state.outputs {
        let pair = Pair::new(&output.value, &output.value).sensitive(output.sensitive).in_style(style);
        canvas.assignment(name, 0);
        canvas.draw(&compare(pair, output.value.ty()), Options::EVERYTHING);
        canvas.push("\n");
    }
    printer.print(&canvas.text);
    Ok(())
}

/// Prints the current object of one instance.
pub fn print_instance(
    printer: &Printer,
    address: &AbsResourceInstance,
    provider: &Provider,
    object: &Object,
    schemas: &Schemas,
    style: Style,
) -> Result<(), Diagnostic> {
    printer.print(&object_text(&StoredObject::decode(address.clone(), None, provider, object, schemas)?, style));
    Ok(())
}

fn print_module(printer: &Printer, module: &ModuleTree<StoredObject>, mut follows_another: bool, style: Style) {
    if follows_another && !module.resources.is_empty() {
        printer.print("\n");
    }
    for (_, object) in &module.resources {
        if std::mem::replace(&mut follows_another, true) {
            printer.print("\n");
        }
        printer.print(&object_text(object, style));
    }
    module.children.values().for_each(|child| print_module(printer, child, follows_another, style));
}

fn object_text(stored: &StoredObject, style: Style) -> String {
    let mut canvas = Canvas::for_state(style);
    canvas.push(&match stored.deposed {
        Some(key) => format!("# {}: (deposed object {key})\n", stored.address),
        None if stored.object.tainted => format!("# {}: (tainted)\n", stored.address),
        None => format!("# {}:\n", stored.address),
    });
    push_block_header(&mut canvas, &stored.address.resource);
    let [mut value, _] = hide_echo(stored.provider, &stored.address.resource, [&stored.value; 2]);
    if stored.provider.is_built_in() {
        value = value.mark_paths(&provider::builtin::sensitive_outputs(&stored.object.private), &Marks::SENSITIVE);
    }
    canvas.draw(&compare_block(Pair::new(&value, &value).in_style(style), &stored.schema.block), Options::EVERYTHING);
    canvas.text + "\n"
}
