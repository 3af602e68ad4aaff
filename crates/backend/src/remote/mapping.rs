//! Which of an organization's workspaces a configuration uses, and under which names.

use std::collections::BTreeMap;

use diag::{Diagnostic, PROGRAM};

use crate::DEFAULT_WORKSPACE;
use crate::driver::{Error, Result};
use crate::settings::{Settings, variable};

pub(super) enum Mapping {
    /// `remote` with `name`: that workspace is known here as `default`.
    Default(String),
    /// `remote` with `prefix`, which the names here leave out.
    Prefixed(String),
    /// `cloud` with `name`.
    Named(String),
    /// `cloud` with `tags`.
    Tagged,
    /// `cloud` with neither: the one that `TF_WORKSPACE` names.
    Selected(String),
}

pub(super) enum Tags {
    Names(Vec<String>),
    Pairs(BTreeMap<String, String>),
}

impl Mapping {
    pub(super) fn of_remote(settings: Settings<'_>) -> Result<Self> {
        let given = |name| settings.nested("workspaces")?.text(name);
        match (given("name"), given("prefix")) {
            (Some(name), None) => Ok(Self::Default(name)),
            (None, Some(prefix)) => Ok(Self::Prefixed(prefix)),
            _ => Err(invalid("The workspaces block needs either \"name\" or \"prefix\", and not both.")),
        }
    }

    pub(super) fn of_cloud(settings: Settings<'_>) -> Result<(Self, Option<Tags>)> {
        let workspaces = settings.nested("workspaces");
        let tags = workspaces.map(tags).transpose()?.flatten();
        let mapping = match (workspaces.and_then(|block| block.text("name")), &tags, variable(&["TF_WORKSPACE"])) {
            (Some(name), None, Some(selected)) if selected != name => {
                return Err(invalid(&format!("TF_WORKSPACE is {selected:?}, but the cloud block names {name:?}.")));
            }
            (Some(name), None, _) => Self::Named(name),
            (None, Some(_), _) => Self::Tagged,
            (None, None, Some(selected)) => Self::Selected(selected),
            (Some(_), Some(_), _) => {
                return Err(invalid("The workspaces block may have \"name\" or \"tags\", not both."));
            }
            (None, None, None) => {
                return Err(invalid(
                    "Give the cloud block a workspaces block with \"name\" or \"tags\", or set TF_WORKSPACE.",
                ));
            }
        };
        Ok((mapping, tags))
    }

    pub(super) fn name_on_server(&self, workspace: &str) -> Result<String> {
        let problem = match self {
            Self::Default(name) if workspace == DEFAULT_WORKSPACE => return Ok(name.clone()),
            Self::Named(name) | Self::Selected(name) if workspace == name => return Ok(name.clone()),
            Self::Default(name) | Self::Named(name) | Self::Selected(name) => format!(
                "This configuration uses only the server's workspace {name:?}, so it has none named {workspace:?}. If \
                 that one is selected, run \"{PROGRAM} init\"."
            ),
            _ if workspace == DEFAULT_WORKSPACE => format!(
                "There is no default workspace here. Choose one with \"{PROGRAM} \
                                                    workspace select\", or make one with \"{PROGRAM} workspace new\"."
            ),
            Self::Prefixed(prefix) if !workspace.starts_with(prefix) => return Ok(format!("{prefix}{workspace}")),
            Self::Prefixed(_) | Self::Tagged => return Ok(workspace.into()),
        };
        Err(Diagnostic::error("Invalid workspace selection").detail(problem).into())
    }
}

fn tags(workspaces: Settings<'_>) -> Result<Option<Tags>> {
    let Some(given) = workspaces.value("tags") else { return Ok(None) };
    let (is_mapping, values) = (given.ty().is_mapping(), given.values());
    if !(is_mapping || given.ty().is_sequence()) || values.iter().any(|tag| tag.as_str().is_none()) {
        return Err(invalid("\"tags\" must be a list or a map of strings."));
    }
    let tags = if is_mapping { Tags::Pairs(workspaces.map("tags")) } else { Tags::Names(workspaces.texts("tags")) };
    Ok((!values.is_empty()).then_some(tags))
}

fn invalid(detail: &str) -> Error {
    Diagnostic::error("Invalid workspaces configuration").detail(detail).into()
}
