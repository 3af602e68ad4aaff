//! Reading CSV, strictly: stray quotes and rows of unequal length are errors.

use cty::{ObjectType, Type, Value};

use crate::Error;
use crate::call::Outcome;
use crate::scan::Scan;

pub(super) fn decode(text: &str) -> Outcome {
    let mut text = text.strip_suffix('\r').unwrap_or(text).replace("\r\n", "\n");
    // If a carriage return alone ends the header, it ends every line. Otherwise it is text.
    if text.split('"').step_by(2).find_map(|unquoted| unquoted.matches(['\r', '\n']).next()) == Some("\r") {
        text = text.replace('\r', "\n");
    }
    let mut reader = Reader { text: &text, rest: &text };
    let header = reader.record()?.ok_or_else(|| Error::new("the header line is missing"))?;
    let ty = ObjectType::new(header.iter().map(|name| (name.as_str(), Type::String)));
    if ty.len() != header.len() {
        return Err(Error::new("two columns have the same name"));
    }
    let positions: Vec<usize> = header.iter().filter_map(|name| ty.position(name)).collect();
    let mut rows = Vec::new();
    while let Some(fields) = reader.record()? {
        if fields.len() != header.len() {
            return Err(reader.error(&format!(
                "the row has {} fields, but the header has {}",
                fields.len(),
                header.len()
            )));
        }
        let mut values = vec![Value::NULL; fields.len()];
        for (field, &position) in fields.into_iter().zip(&positions) {
            values[position] = field.into();
        }
        rows.push(Value::object_of(&ty, values));
    }
    Ok(Value::list(Type::Object(ty), rows))
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl Reader<'_> {
    fn error(&self, reason: &str) -> Error {
        let line = self.text[..self.text.len() - self.rest.len()].matches('\n').count() + 1;
        Error::new(format!("invalid CSV on line {line}: {reason}"))
    }

    fn record(&mut self) -> Result<Option<Vec<String>>, Error> {
        self.rest = self.rest.trim_start_matches('\n');
        if self.rest.is_empty() {
            return Ok(None);
        }
        let mut fields = vec![self.field()?];
        while self.rest.take(",") {
            fields.push(self.field()?);
        }
        if self.rest.is_empty() || self.rest.starts_with('\n') {
            Ok(Some(fields))
        } else {
            Err(self.error("a field with a quote in it must be quoted as a whole, with that quote doubled"))
        }
    }

    fn field(&mut self) -> Result<String, Error> {
        if !self.rest.take("\"") {
            return Ok(self.rest.take_while(|next| !matches!(next, ',' | '\n' | '"')).to_owned());
        }
        let mut field = String::new();
        loop {
            field.push_str(self.rest.take_until("\"").ok_or_else(|| self.error("a quote is not closed"))?);
            if !self.rest.take("\"") {
                return Ok(field);
            }
            field.push('"');
        }
    }
}
