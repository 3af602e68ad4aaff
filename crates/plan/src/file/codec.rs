//! The pieces that a plan's records are made of, as a sequence of MessagePack items.
//!
//! Names, types, modules and providers repeat in every change. Each is written out where it first occurs and by its
//! number afterwards, which also lets the decoded changes share one copy.

use std::hash::Hash;
use std::io::Write;

use addrs::{
    AbsProviderConfig, AbsResourceInstance, InstanceKey, ModuleInstance, ModuleStep, Name, Resource, ResourceMode,
};
use cty::{Marks, Path, Step, Type, Value};
use rustc_hash::FxHashMap;

use super::FileError;

pub(super) type Result<T = ()> = std::result::Result<T, FileError>;

const MODES: [ResourceMode; 3] = [ResourceMode::Managed, ResourceMode::Data, ResourceMode::Ephemeral];

pub(super) struct Encoder<'a> {
    out: &'a mut dyn Write,
    names: FxHashMap<Name, usize>,
    types: FxHashMap<Type, usize>,
    modules: FxHashMap<ModuleInstance, usize>,
    providers: FxHashMap<AbsProviderConfig, usize>,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(out: &'a mut dyn Write) -> Self {
        let (names, types, modules, providers) = Default::default();
        Self { out, names, types, modules, providers }
    }

    pub(super) fn number(&mut self, number: impl TryInto<i64>) -> Result {
        let number = number.try_into().map_err(|_| FileError::TooLarge)?;
        rmp::encode::write_sint(&mut self.out, number).map(drop).map_err(FileError::unwritable)
    }

    pub(super) fn flag(&mut self, flag: bool) -> Result {
        self.number(u8::from(flag))
    }

    pub(super) fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> Result {
        rmp::encode::write_bin(&mut self.out, bytes.as_ref()).map_err(FileError::unwritable)
    }

    /// One of a fixed list, by its position there.
    pub(super) fn choice<T: PartialEq>(&mut self, choices: &[T], chosen: &T) -> Result {
        let position = choices.iter().position(|choice| choice == chosen);
        self.number(position.ok_or_else(|| FileError::unwritable("it has a case that this format lacks"))?)
    }

    /// A count and the items. An `Option` is a list of at most one.
    pub(super) fn list<I: IntoIterator<IntoIter: ExactSizeIterator>>(
        &mut self,
        items: I,
        mut write: impl FnMut(&mut Self, I::Item) -> Result,
    ) -> Result {
        let mut items = items.into_iter();
        self.number(items.len())?;
        items.try_for_each(|item| write(self, item))
    }

    fn shared<T: Clone + Eq + Hash>(
        &mut self,
        table: fn(&mut Self) -> &mut FxHashMap<T, usize>,
        item: &T,
        define: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if let Some(&number) = table(self).get(item) {
            return self.number(number);
        }
        let number = table(self).len();
        table(self).insert(item.clone(), number);
        self.number(number)?;
        define(self)
    }

    pub(super) fn name(&mut self, name: &Name) -> Result {
        self.shared(|this| &mut this.names, name, |this| this.bytes(name.as_bytes()))
    }

    fn key(&mut self, key: &InstanceKey) -> Result {
        match key {
            InstanceKey::None => self.number(0),
            InstanceKey::Int(index) => self.number(1).and_then(|()| self.number(*index)),
            InstanceKey::Str(key) => self.number(2).and_then(|()| self.bytes(key.as_bytes())),
        }
    }

    pub(super) fn address(&mut self, address: &AbsResourceInstance) -> Result {
        let AbsResourceInstance { module, resource, key } = address;
        let step = |this: &mut Self, step: &ModuleStep| this.name(&step.name).and_then(|()| this.key(&step.key));
        self.shared(|this| &mut this.modules, module, |this| this.list(module.steps(), step))?;
        self.choice(&MODES, &resource.mode)?;
        self.name(&resource.type_name)?;
        self.name(&resource.name)?;
        self.key(key)
    }

    pub(super) fn provider(&mut self, provider: &AbsProviderConfig) -> Result {
        self.shared(|this| &mut this.providers, provider, |this| this.bytes(provider.to_string()))
    }

    /// The value and where it is sensitive. An ephemeral one is refused, as the last line of defence.
    pub(super) fn value(&mut self, value: &Value) -> Result {
        if value.contains_mark(&Marks::EPHEMERAL) {
            return Err(FileError::unwritable("it holds an ephemeral value, which must never be stored"));
        }
        self.unmarked(value)?;
        self.list(&value.paths_with_mark(&Marks::SENSITIVE), Self::path)
    }

    fn unmarked(&mut self, value: &Value) -> Result {
        let ty = value.ty();
        self.shared(|this| &mut this.types, ty, |this| this.bytes(cty::json::encode_type(ty)))?;
        self.bytes(cty::msgpack::encode(&value.unmarked_deep(), ty).map_err(FileError::unwritable)?)
    }

    pub(super) fn path(&mut self, path: &Path) -> Result {
        self.list(&path.0, |this, step| match step {
            Step::Attr(name) => this.number(0).and_then(|()| this.name(name)),
            Step::Key(key) => this.number(1).and_then(|()| this.name(key)),
            Step::Index(index) => this.number(2).and_then(|()| this.number(*index)),
            Step::Element(element) => this.number(3).and_then(|()| this.unmarked(element)),
        })
    }
}

pub(super) struct Decoder<'a> {
    rest: &'a [u8],
    names: Vec<Name>,
    types: Vec<Type>,
    modules: Vec<ModuleInstance>,
    providers: Vec<AbsProviderConfig>,
}

pub(super) fn out_of_range() -> FileError {
    FileError::malformed("a number is out of range")
}

impl<'a> Decoder<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let (names, types, modules, providers) = Default::default();
        Self { rest: bytes, names, types, modules, providers }
    }

    pub(super) fn number<T: TryFrom<i64>>(&mut self) -> Result<T> {
        let number: i64 = rmp::decode::read_int(&mut self.rest).map_err(FileError::malformed)?;
        number.try_into().map_err(|_| out_of_range())
    }

    pub(super) fn flag(&mut self) -> Result<bool> {
        self.choice(&[false, true])
    }

    pub(super) fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = rmp::decode::read_bin_len(&mut self.rest).map_err(FileError::malformed)?;
        self.rest.split_off(..length as usize).ok_or_else(out_of_range)
    }

    pub(super) fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(FileError::malformed)
    }

    pub(super) fn choice<T: Copy>(&mut self, choices: &[T]) -> Result<T> {
        choices.get(self.number::<usize>()?).copied().ok_or_else(out_of_range)
    }

    pub(super) fn list<T, C: FromIterator<T>>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<C> {
        (0..self.number::<usize>()?).map(|_| read(self)).collect()
    }

    pub(super) fn option<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.flag()?.then(|| read(self)).transpose()
    }

    fn shared<T: Clone>(
        &mut self,
        table: fn(&mut Self) -> &mut Vec<T>,
        define: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let number: usize = self.number()?;
        if number == table(self).len() {
            let item = define(self)?;
            table(self).push(item);
        }
        table(self).get(number).cloned().ok_or_else(out_of_range)
    }

    pub(super) fn name(&mut self) -> Result<Name> {
        self.shared(|this| &mut this.names, |this| Ok(this.text()?.into()))
    }

    fn key(&mut self) -> Result<InstanceKey> {
        match self.number::<u8>()? {
            0 => Ok(InstanceKey::None),
            1 => Ok(InstanceKey::Int(self.number()?)),
            2 => Ok(InstanceKey::Str(self.text()?.into())),
            _ => Err(out_of_range()),
        }
    }

    pub(super) fn address(&mut self) -> Result<AbsResourceInstance> {
        let step = |this: &mut Self| Ok(ModuleStep { name: this.name()?, key: this.key()? });
        Ok(AbsResourceInstance {
            module: self.shared(|this| &mut this.modules, |this| this.list(step))?,
            resource: Resource::new(self.choice(&MODES)?, self.name()?, self.name()?),
            key: self.key()?,
        })
    }

    pub(super) fn provider(&mut self) -> Result<AbsProviderConfig> {
        self.shared(|this| &mut this.providers, |this| this.text()?.parse().map_err(FileError::malformed))
    }

    pub(super) fn value(&mut self) -> Result<Value> {
        let value = self.unmarked()?;
        let sensitive: Vec<Path> = self.list(Self::path)?;
        Ok(if sensitive.is_empty() { value } else { value.mark_paths(&sensitive, &Marks::SENSITIVE) })
    }

    fn unmarked(&mut self) -> Result<Value> {
        let define = |this: &mut Self| cty::json::decode_type(this.bytes()?).map_err(FileError::malformed);
        let ty = self.shared(|this| &mut this.types, define)?;
        cty::msgpack::decode(self.bytes()?, &ty).map_err(FileError::malformed)
    }

    pub(super) fn path(&mut self) -> Result<Path> {
        self.list(|this| match this.number::<u8>()? {
            0 => Ok(Step::Attr(this.name()?)),
            1 => Ok(Step::Key(this.name()?)),
            2 => Ok(Step::Index(this.number()?)),
            3 => Ok(Step::Element(this.unmarked()?)),
            _ => Err(out_of_range()),
        })
    }
}
