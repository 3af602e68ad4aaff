//! A safe interface to the parser of libyaml.

// libyaml-rs is a translation of the C library, and has its raw-pointer interface.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use libyaml_rs as sys;

use crate::Error;

pub(super) enum Event {
    /// The start of the stream or of a document.
    Start,
    /// The end of whatever was started last.
    End,
    Alias(String),
    Node {
        anchor: Option<String>,
        tag: Option<String>,
        content: Content,
    },
}

pub(super) enum Content {
    Scalar { text: String, style: Style },
    Sequence,
    Mapping,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    Quoted,
    Block,
}

pub(super) struct Parser<'a> {
    /// On the heap and behind a raw pointer, because the parser keeps a pointer to itself.
    raw: *mut sys::yaml_parser_t,
    /// Where the last event started, from 1.
    pub(super) line: u64,
    source: PhantomData<&'a str>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(source: &'a str) -> Parser<'a> {
        let raw: *mut sys::yaml_parser_t = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `raw` is valid for writes, initialising it cannot fail (a failed allocation aborts), and the
        // lifetime keeps `source` alive for as long as the parser.
        unsafe {
            let _ = sys::yaml_parser_initialize(raw);
            sys::yaml_parser_set_input_string(raw, source.as_ptr(), source.len() as u64);
        }
        Parser { raw, line: 1, source: PhantomData }
    }

    pub(super) fn next(&mut self) -> Result<Event, Error> {
        let mut event = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialised. On success it fills in the event, which is copied and then freed once;
        // on failure its `problem` is null or a static C string.
        unsafe {
            if !sys::yaml_parser_parse(self.raw, event.as_mut_ptr()).ok {
                let parser = &*self.raw;
                let problem = text(parser.problem.cast()).unwrap_or_default();
                return Err(Error::new(format!("invalid YAML on line {}: {problem}", parser.problem_mark.line + 1)));
            }
            let event = event.assume_init_mut();
            self.line = event.start_mark.line + 1;
            let copied = copy(event);
            sys::yaml_event_delete(event);
            Ok(copied)
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `raw` came from a box in `new`, is initialised, and is not used again.
        unsafe {
            sys::yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

/// # Safety
/// `pointer` must be null or point to a C string.
unsafe fn text(pointer: *const u8) -> Option<String> {
    // SAFETY: as the caller promises.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer.cast()) }.to_string_lossy().into_owned())
}

/// # Safety
/// `event` must come from the parser and not have been freed.
unsafe fn copy(event: &sys::yaml_event_t) -> Event {
    // SAFETY: the event's type says which field of the union is set. Anchors and tags are null or C strings, and a
    // scalar's value is an allocation of at least `length` bytes.
    unsafe {
        let node = |anchor, tag, content| Event::Node { anchor: text(anchor), tag: text(tag), content };
        match event.type_ {
            sys::YAML_STREAM_START_EVENT | sys::YAML_DOCUMENT_START_EVENT => Event::Start,
            sys::YAML_ALIAS_EVENT => Event::Alias(text(event.data.alias.anchor).unwrap_or_default()),
            sys::YAML_SEQUENCE_START_EVENT => {
                node(event.data.sequence_start.anchor, event.data.sequence_start.tag, Content::Sequence)
            }
            sys::YAML_MAPPING_START_EVENT => {
                node(event.data.mapping_start.anchor, event.data.mapping_start.tag, Content::Mapping)
            }
            sys::YAML_SCALAR_EVENT => {
                let scalar = &event.data.scalar;
                let text = String::from_utf8_lossy(std::slice::from_raw_parts(scalar.value, scalar.length as usize))
                    .into_owned();
                let style = match scalar.style {
                    sys::YAML_SINGLE_QUOTED_SCALAR_STYLE | sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE => Style::Quoted,
                    sys::YAML_LITERAL_SCALAR_STYLE | sys::YAML_FOLDED_SCALAR_STYLE => Style::Block,
                    _ => Style::Plain,
                };
                node(scalar.anchor, scalar.tag, Content::Scalar { text, style })
            }
            _ => Event::End,
        }
    }
}
