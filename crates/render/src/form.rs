//! An expression as it is to be written.

use syntax::{BinaryOperator, UnaryOperator};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Form {
    /// A number, a bool or null, which both syntaxes spell alike.
    Word(String),
    Text(String),
    /// A reference or a keyword.
    Name(String),
    Tuple(Vec<Form>),
    Object(Vec<(Form, Form)>),
    Template(Vec<Form>),
    Call {
        name: String,
        arguments: Vec<Form>,
        expand_last: bool,
    },
    Parenthesized(Box<Form>),
    Attribute(Box<Form>, String),
    Index(Box<[Form; 2]>),
    /// The source, and the steps from [`Form::Item`].
    Splat(Box<[Form; 2]>),
    Item,
    Unary(UnaryOperator, Box<Form>),
    Binary(BinaryOperator, Box<[Form; 2]>),
    Conditional(Box<[Form; 3]>),
    For(Box<ForForm>),
    /// A residual, by its token, that becomes a local value if it is used often enough.
    Shared(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ForForm {
    pub variables: String,
    pub collection: Form,
    pub key: Option<Form>,
    pub value: Form,
    pub condition: Option<Form>,
    pub group: bool,
}

impl Form {
    pub(crate) fn word(word: impl ToString) -> Self {
        Self::Word(word.to_string())
    }

    pub(crate) fn name(name: impl ToString) -> Self {
        Self::Name(name.to_string())
    }

    pub(crate) fn call(name: &str, arguments: impl Into<Vec<Form>>) -> Self {
        Self::Call { name: name.to_owned(), arguments: arguments.into(), expand_last: false }
    }

    pub(crate) fn binary(operator: BinaryOperator, left: Form, right: Form) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Word(word) if word == "null")
    }

    /// Whether it is a name with steps.
    pub(crate) fn is_address(&self) -> bool {
        match self {
            Self::Attribute(source, _) => source.is_address(),
            Self::Index(forms) => forms[0].is_address(),
            form => matches!(form, Self::Name(_)),
        }
    }

    /// Joins the parts, with the text of adjacent ones and of nested templates run together.
    pub(crate) fn template(parts: Vec<Form>) -> Self {
        let mut joined = Vec::new();
        let flat = parts.into_iter().flat_map(|part| if let Self::Template(inner) = part { inner } else { vec![part] });
        for part in flat {
            match (joined.last_mut(), part) {
                (_, Self::Text(text)) if text.is_empty() => {}
                (Some(Self::Text(before)), Self::Text(text)) => before.push_str(&text),
                (_, part) => joined.push(part),
            }
        }
        match joined.len() {
            0 => Self::Text(String::new()),
            1 => joined.remove(0),
            _ => Self::Template(joined),
        }
    }

    /// The operands, in the order in which they are written.
    pub(crate) fn operands(&mut self) -> Vec<&mut Form> {
        match self {
            Self::Word(_) | Self::Text(_) | Self::Name(_) | Self::Item | Self::Shared(_) => Vec::new(),
            Self::Tuple(forms) | Self::Template(forms) | Self::Call { arguments: forms, .. } => {
                forms.iter_mut().collect()
            }
            Self::Object(items) => items.iter_mut().flat_map(|(key, value)| [key, value]).collect(),
            Self::Parenthesized(form) | Self::Attribute(form, _) | Self::Unary(_, form) => vec![form],
            Self::Index(forms) | Self::Splat(forms) | Self::Binary(_, forms) => forms.iter_mut().collect(),
            Self::Conditional(forms) => forms.iter_mut().collect(),
            Self::For(each) => [&mut each.collection]
                .into_iter()
                .chain(&mut each.key)
                .chain([&mut each.value])
                .chain(&mut each.condition)
                .collect(),
        }
    }

    /// How many nodes there are.
    pub(crate) fn size(&mut self) -> usize {
        1 + self.operands().into_iter().map(Form::size).sum::<usize>()
    }
}
