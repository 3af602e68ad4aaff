//! `provisioner` and `connection` blocks.

use addrs::ResourceMode;
use diag::Diagnostics;
use lang::{Block, Body, BodySchema, Content, Reference, Subject};

use super::common::{at_most_one, error, refuse_reserved, traversal};
use super::declaration::Declaration;
use crate::{Connection, OnFailure, Provisioner, When};

const PROVISIONER: BodySchema = BodySchema {
    required: &[],
    optional: &["when", "on_failure"],
    blocks: &[("_", &[]), ("connection", &[]), ("lifecycle", &[])],
};

/// The provisioners of a `resource` or `removed` block, and the connection that they share.
pub(super) fn provisioners(content: &Content, diags: &mut Diagnostics) -> (Vec<Provisioner>, Option<Connection>) {
    let provisioners: Vec<_> = content.blocks_of("provisioner").filter_map(|block| provisioner(block, diags)).collect();
    let shared = connection(content, diags);
    let on_destroy: Vec<_> = provisioners.iter().filter(|provisioner| provisioner.when == When::Destroy).collect();
    let connections =
        on_destroy.iter().flat_map(|it| &it.connection).chain(shared.iter().filter(|_| !on_destroy.is_empty()));
    for body in on_destroy.iter().map(|it| &it.body).chain(connections.map(|it| &it.body)) {
        check_destroy_references(body, diags);
    }
    (provisioners, shared)
}

fn connection(content: &Content, diags: &mut Diagnostics) -> Option<Connection> {
    let block = at_most_one(content.blocks_of("connection"), "Duplicate connection block", diags)?;
    Some(Connection { body: block.body.clone(), span: block.header.clone() })
}

fn provisioner(block: &Block, diags: &mut Diagnostics) -> Option<Provisioner> {
    let label = block.labels.first()?;
    if ["chef", "habitat", "puppet", "salt-masterless"].contains(&&*label.text) {
        let detail = "Terraform dropped it in 0.15. Run the tool with remote-exec or local-exec instead.";
        diags.push(error(format!("The {:?} provisioner has been removed", label.text), detail, &label.span));
        return None;
    }
    let (content, body) = Declaration::from(block).split(&PROVISIONER, diags);
    refuse_reserved(&content, &["lifecycle"], "provisioner", diags);
    Some(Provisioner {
        type_name: label.text.clone(),
        body,
        connection: connection(&content, diags),
        when: keyword(&content, "when", [("create", When::Create), ("destroy", When::Destroy)], diags),
        on_failure: keyword(
            &content,
            "on_failure",
            [("fail", OnFailure::Fail), ("continue", OnFailure::Continue)],
            diags,
        ),
        type_span: label.span.clone(),
        span: block.header.clone(),
    })
}

/// Reads an argument that is one of two words, the first of which is the default.
pub fn keyword<T: Copy>(content: &Content, name: &str, choices: [(&str, T); 2], diags: &mut Diagnostics) -> T {
    let [(first, default), (second, _)] = choices;
    let Some(expr) = content.expr(name) else { return default };
    let quoted = expr.is_quoted_string().then(|| traversal(expr, "keywords", diags)).flatten();
    let word = quoted.as_ref().filter(|path| path.steps.is_empty()).map(|path| &*path.root.text).or(expr.as_keyword());
    choices.iter().find(|(choice, _)| Some(*choice) == word).map(|(_, value)| *value).unwrap_or_else(|| {
        diags.push(error(format!("Invalid {name:?} keyword"), format!("Write {first} or {second}."), expr.span()));
        default
    })
}

fn check_destroy_references(body: &Body, diags: &mut Diagnostics) {
    for attribute in body.untyped_content(&mut Diagnostics::new()).attributes {
        if !attribute.expr.references().all(outlives_configuration) {
            let detail = "A destroy provisioner and its connection can refer only to self, count.index, each.key, \
                          path, terraform and temporary files, because all else may be gone by the time it runs. Keep \
                          the value in an argument of the resource, and read it through self.";
            diags.push(error("Invalid reference from destroy provisioner", detail, attribute.expr.span()));
        }
    }
}

fn outlives_configuration(reference: &Reference) -> bool {
    match &reference.subject {
        Subject::SelfObject | Subject::CountIndex | Subject::EachKey => true,
        Subject::Path(_) | Subject::Workspace | Subject::Applying => true,
        Subject::Resource { resource, .. } => {
            resource.mode == ResourceMode::Ephemeral && &*resource.type_name == "terraform_temp_file"
        }
        _ => false,
    }
}
