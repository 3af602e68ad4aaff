//! The order of a plan's fields in its file. It is fixed, except that a list of choices may grow at its end: what is new
//! goes into an entry of its own.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use addrs::{DeposedKey, Targeting};
use state::State;

use super::codec::{Decoder, Encoder, Result, out_of_range};
use super::{Attachments, FileError};
use crate::{Action, Change, FunctionResults, Importing, Mode, OutputChange, Plan, Reason, RelevantAttribute};

const MODES: &[Mode] = &[Mode::Normal, Mode::Destroy, Mode::RefreshOnly];

const ACTIONS: &[Action] = &[
    Action::NoOp,
    Action::Create,
    Action::Read,
    Action::Update,
    Action::DeleteThenCreate,
    Action::CreateThenDelete,
    Action::Delete,
    Action::Forget,
    Action::CreateThenDepose,
    Action::CreateThenForget,
];

const REASONS: &[Reason] = &[
    Reason::ReplaceBecauseTainted,
    Reason::ReplaceBecauseCannotUpdate,
    Reason::ReplaceByRequest,
    Reason::ReplaceByTriggers,
    Reason::DeleteBecauseNoResourceConfig,
    Reason::DeleteBecauseWrongRepetition,
    Reason::DeleteBecauseCountIndex,
    Reason::DeleteBecauseEachKey,
    Reason::DeleteBecauseNoModule,
    Reason::DeleteBecauseNoMoveTarget,
    Reason::ReadBecauseConfigUnknown,
    Reason::ReadBecauseDependencyPending,
    Reason::ReadBecauseCheckNested,
    Reason::DeleteBecauseEnabledFalse,
];

/// Writes all but the prior state, and of the functions' results only those that came from a file of version 1.
pub(super) fn write_plan(out: &mut Encoder<'_>, plan: &Plan, function_results: &BTreeMap<u64, u8>) -> Result {
    out.choice(MODES, &plan.mode)?;
    out.list(&plan.variables, |out, (name, value)| out.name(name).and_then(|()| out.value(value)))?;
    out.list(&plan.apply_time_variables, Encoder::name)?;
    out.list(if plan.targets.excludes() { &[] } else { plan.targets.addresses() }, |out, target| {
        out.bytes(target.to_string())
    })?;
    out.list(&plan.changes, write_change)?;
    out.list(&plan.drift, write_change)?;
    out.list(&plan.outputs, write_output)?;
    out.list(&plan.relevant_attributes, |out, used| out.address(&used.resource).and_then(|()| out.path(&used.path)))?;
    out.bytes(serde_json::to_vec(&plan.checks).map_err(FileError::unwritable)?)?;
    out.list(function_results, |out, (call, result)| {
        out.number(call.cast_signed()).and_then(|()| out.number(*result))
    })?;
    out.number(plan.timestamp.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros())?;
    out.flag(plan.errored)
}

pub(super) fn read_plan(input: &mut Decoder<'_>, prior_state: State) -> Result<Plan> {
    Ok(Plan {
        mode: input.choice(MODES)?,
        variables: input.list(|input| Ok((input.name()?, input.value()?)))?,
        apply_time_variables: input.list(Decoder::name)?,
        targets: Targeting::only(input.list(|input| input.text()?.parse().map_err(FileError::malformed))?),
        changes: input.list(read_change)?,
        drift: input.list(read_change)?,
        outputs: input.list(read_output)?,
        causes: Default::default(),
        deferred: Vec::new(),
        invocations: Vec::new(),
        module_outputs: Default::default(),
        order: Default::default(),
        unread: None,
        relevant_attributes: input
            .list(|input| Ok(RelevantAttribute { resource: input.address()?, path: input.path()? }))?,
        checks: serde_json::from_slice(input.bytes()?).map_err(FileError::malformed)?,
        opened: Default::default(),
        dialect: Default::default(),
        function_results: FunctionResults::cut(
            input.list(|input| Ok((input.number::<i64>()?.cast_unsigned(), input.number()?)))?,
        ),
        files: Default::default(),
        timestamp: UNIX_EPOCH.checked_add(Duration::from_micros(input.number()?)).ok_or_else(out_of_range)?,
        errored: input.flag()?,
        prior_state,
    })
}

fn write_change(out: &mut Encoder<'_>, change: &Change) -> Result {
    // Taken apart so that a new field cannot be forgotten here.
    let Change {
        address,
        previous_address,
        deposed,
        provider,
        action,
        reason,
        before,
        after,
        before_identity,
        after_identity,
        replace_paths,
        private,
        importing,
        generated_config,
    } = change;
    out.value(before)?;
    out.list((*action != Action::NoOp || after != before).then_some(after), Encoder::value)?;
    out.address(address)?;
    out.list(previous_address.as_deref(), Encoder::address)?;
    out.list(deposed, |out, key| out.bytes(key.0.as_bytes()))?;
    out.provider(provider)?;
    out.choice(ACTIONS, action)?;
    out.list(reason, |out, reason| out.choice(REASONS, reason))?;
    out.list(before_identity, Encoder::value)?;
    out.list(after_identity, Encoder::value)?;
    out.list(replace_paths, Encoder::path)?;
    out.bytes(private)?;
    out.list(importing.as_deref(), |out, importing| match importing {
        Importing::Id(id) => out.flag(false).and_then(|()| out.bytes(id)),
        Importing::Identity(identity) => out.flag(true).and_then(|()| out.value(identity)),
    })?;
    out.list(generated_config, Encoder::bytes)
}

fn read_change(input: &mut Decoder<'_>) -> Result<Change> {
    let before = input.value()?;
    Ok(Change {
        after: input.option(Decoder::value)?.unwrap_or_else(|| before.clone()),
        before,
        address: input.address()?,
        previous_address: input.option(Decoder::address)?.map(Box::new),
        deposed: input.option(Decoder::text)?.map(|key| DeposedKey(key.into())),
        provider: input.provider()?,
        action: input.choice(ACTIONS)?,
        reason: input.option(|input| input.choice(REASONS))?,
        before_identity: input.option(Decoder::value)?,
        after_identity: input.option(Decoder::value)?,
        replace_paths: input.list(Decoder::path)?,
        private: input.bytes()?.to_vec(),
        importing: input.option(read_importing)?.map(Box::new),
        generated_config: input.option(Decoder::text)?.map(String::from),
    })
}

fn read_importing(input: &mut Decoder<'_>) -> Result<Importing> {
    Ok(if input.flag()? { Importing::Identity(input.value()?) } else { Importing::Id(input.text()?.into()) })
}

fn write_output(out: &mut Encoder<'_>, output: &OutputChange) -> Result {
    let OutputChange { name, action, before, after, sensitive } = output;
    out.name(name)?;
    out.choice(ACTIONS, action)?;
    out.value(before)?;
    out.value(after)?;
    out.flag(*sensitive)
}

fn read_output(input: &mut Decoder<'_>) -> Result<OutputChange> {
    Ok(OutputChange {
        name: input.name()?,
        action: input.choice(ACTIONS)?,
        before: input.value()?,
        after: input.value()?,
        sensitive: input.flag()?,
    })
}

pub(super) fn write_attachments(out: &mut Encoder<'_>, attachments: &Attachments) -> Result {
    let write_files = |out: &mut Encoder<'_>, files: &BTreeMap<String, Vec<u8>>| {
        out.list(files, |out, (name, bytes)| out.bytes(name).and_then(|()| out.bytes(bytes)))
    };
    write_files(out, &attachments.configuration)?;
    out.bytes(&attachments.lock_file)?;
    write_files(out, &attachments.schemas)
}

pub(super) fn read_attachments(input: &mut Decoder<'_>) -> Result<Attachments> {
    let read_files = |input: &mut Decoder<'_>| input.list(|input| Ok((input.text()?.into(), input.bytes()?.to_vec())));
    Ok(Attachments { configuration: read_files(input)?, lock_file: input.text()?.into(), schemas: read_files(input)? })
}
