//! Finding, listing and making an organization's workspaces.

use diag::Diagnostic;
use net::{Method, Request};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::api::{Answer, Api, Resource};
use super::mapping::Tags;
use crate::driver::Result;

pub(super) struct Organization {
    pub api: Api,
    pub name: String,
    /// Whether the server may run plans for it.
    pub has_operations: bool,
    /// What each workspace that is listed has, and each new one is given.
    tags: Option<Tags>,
    project: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
pub(super) struct Attributes {
    pub name: String,
    pub locked: bool,
    pub locked_reason: Option<String>,
    pub execution_mode: Option<String>,
    /// What older servers have in place of the mode, and what an organization is entitled to.
    pub operations: bool,
}

pub(super) type Found = Resource<Attributes>;

impl Organization {
    pub(super) fn new(api: Api, name: String, tags: Option<Tags>, project: Option<String>) -> Result<Self> {
        let reply = api.send(api.get(&["organizations", &name, "entitlement-set"]))?;
        let entitlements: Answer<Found> = reply.json("reading its entitlements").map_err(|error| {
            Diagnostic::error(format!("Failed to read organization {name:?} at host {}", api.host))
                .detail(format!("{error}\n\nCheck its name, and that the token is valid and may see it."))
        })?;
        Ok(Self { api, name, has_operations: entitlements.data.attributes.operations, tags, project })
    }

    pub(super) fn find(&self, name: &str) -> Result<Option<Found>> {
        let reply = self.api.send(self.api.get(&["organizations", &self.name, "workspaces", name]))?;
        let answer = (!reply.is_missing()).then(|| reply.json::<Answer<_>>(&format!("reading the workspace {name}")));
        Ok(answer.transpose()?.map(|answer| answer.data))
    }

    /// Whether there is such a workspace, with the tags.
    pub(super) fn has(&self, name: &str) -> Result<bool> {
        match self.tags {
            Some(_) => Ok(self.list(Some(name))?.iter().any(|found| found == name)),
            None => Ok(self.find(name)?.is_some()),
        }
    }

    /// The names of those that have the tags, are in the project, and have this text in their name.
    pub(super) fn list(&self, text: Option<&str>) -> Result<Vec<String>> {
        let mut request = self.api.get(&["organizations", &self.name, "workspaces"]).query("search[name]", text);
        match &self.tags {
            Some(Tags::Names(names)) => request = request.query("search[tags]", &*names.join(",")),
            Some(Tags::Pairs(pairs)) => {
                // A server that knows no pairs would otherwise list every workspace.
                request = request.query("search[tags]", &*Vec::from_iter(pairs.keys().cloned()).join(","));
                for (index, (key, value)) in pairs.iter().enumerate() {
                    request = request.query(&format!("filter[tagged][{index}][key]"), &**key);
                    request = request.query(&format!("filter[tagged][{index}][value]"), &**value);
                }
            }
            None => {}
        }
        if let Some(project) = &self.project {
            let Some(id) = self.find_project(project)? else { return Ok(Vec::new()) };
            request = request.query("filter[project][id]", &*id);
        }
        let found: Vec<Found> = self.pages(&request, "listing the workspaces")?;
        Ok(found.into_iter().map(|workspace| workspace.attributes.name).collect())
    }

    /// Makes the workspace if there is none, and gives it the tags.
    pub(super) fn establish(&self, name: &str) -> Result<Found> {
        let Some(found) = self.find(name)? else { return self.create(name) };
        if let Some((kind, tags)) = self.tag_documents()
            && !self.has(name)?
        {
            let reply = match self.tags {
                Some(Tags::Pairs(_)) => self.api.submit(Method::PATCH, &["workspaces", &found.id, kind], tags),
                _ => self.api.submit(Method::POST, &["workspaces", &found.id, "relationships", kind], tags),
            };
            reply?.success(&format!("tagging the workspace {name}"))?;
        }
        Ok(found)
    }

    fn create(&self, name: &str) -> Result<Found> {
        let attributes = json!({ "name": name, "terraform-version": addrs::TERRAFORM_VERSION });
        let mut workspace = json!({ "type": "workspaces", "attributes": attributes });
        if let Some((kind, tags)) = self.tag_documents() {
            workspace["relationships"][kind]["data"] = tags;
        }
        if let Some(project) = &self.project {
            let id = self.find_project(project)?.map_or_else(|| self.create_project(project), Ok)?;
            workspace["relationships"]["project"]["data"] = json!({ "type": "projects", "id": id });
        }
        let reply = self.api.submit(Method::POST, &["organizations", &self.name, "workspaces"], workspace)?;
        match reply.json::<Answer<Found>>(&format!("creating the workspace {name}")) {
            Ok(answer) => Ok(answer.data),
            // Another run has made it, or an earlier try of this one.
            Err(error) => self.find(name)?.ok_or_else(|| error.into()),
        }
    }

    /// The API's name for this kind of tag, and each of them.
    fn tag_documents(&self) -> Option<(&'static str, Value)> {
        let (kind, all): (_, Vec<_>) = match self.tags.as_ref()? {
            Tags::Names(names) => ("tags", names.iter().map(|name| json!({ "name": name })).collect()),
            Tags::Pairs(pairs) => {
                ("tag-bindings", pairs.iter().map(|(key, value)| json!({ "key": key, "value": value })).collect())
            }
        };
        Some((kind, all.iter().map(|attributes| json!({ "type": kind, "attributes": attributes })).collect()))
    }

    /// Gives its id.
    fn find_project(&self, name: &str) -> Result<Option<String>> {
        let request = self.api.get(&["organizations", &self.name, "projects"]).query("filter[names]", name);
        let projects: Vec<Found> = self.pages(&request, "listing the projects")?;
        Ok(projects.into_iter().find(|project| project.attributes.name == name).map(|project| project.id))
    }

    fn create_project(&self, name: &str) -> Result<String> {
        let project = json!({ "type": "projects", "attributes": { "name": name } });
        let reply = self.api.submit(Method::POST, &["organizations", &self.name, "projects"], project)?;
        Ok(reply.json::<Answer<Found>>(&format!("creating the project {name}"))?.data.id)
    }

    fn pages<T: DeserializeOwned>(&self, request: &Request, doing: &str) -> Result<Vec<T>> {
        let (mut all, mut page) = (Vec::new(), 1);
        loop {
            let request = request.clone().query("page[size]", "100").query("page[number]", &*page.to_string());
            let Answer::<Vec<T>> { data, meta } = self.api.send(request)?.json(doing)?;
            all.extend(data);
            match meta["pagination"]["next-page"].as_u64() {
                Some(next) if next > page => page = next,
                _ => return Ok(all),
            }
        }
    }
}
