//! A description of what a config may hold. The checker enforces it and the JSON Schema is printed from it.

use super::notices::Notice;

/// The largest count or duration: it fits every integer type in use, and no timer overflows on it.
pub(super) const MAX_COUNT: u64 = u32::MAX as u64;

/// The most characters in a [`Shape::ShortText`].
pub(super) const SHORT_TEXT_CHARS: usize = 32;

#[derive(Clone)]
pub(super) enum Shape {
    /// `true` or `false`, also as `"on"` or `"off"`.
    Switch,
    Word(&'static [&'static str]),
    Number {
        min: u64,
        max: u64,
    },
    /// Any string.
    Text,
    /// A string that may be repeated many times in a reply.
    ShortText,
    /// A string with no placeholders but this notice's.
    Notice(Notice),
    /// A regular expression. It is judged with the others in its list.
    Pattern,
    /// A string that is not blank, or a whole number read as one.
    Id,
    /// An `http` or `https` address.
    Url,
    /// The URL of a PostgreSQL database.
    Database,
    /// An IP address and a port.
    Listen,
    /// The name of a tag, without its brackets.
    Tag,
    /// Passed on unread.
    Any,
    List(Box<Shape>),
    Object(Object),
}

impl Shape {
    pub(super) const fn at_least(min: u64) -> Self {
        Self::Number { min, max: MAX_COUNT }
    }

    pub(super) fn list(item: Shape) -> Self {
        Self::List(Box::new(item))
    }

    pub(super) fn object(fields: impl IntoIterator<Item = Field>) -> Self {
        Self::Object(Object { fields: fields.into_iter().collect(), ..Object::default() })
    }

    /// An object whose keys the user chooses.
    pub(super) fn map(value: Shape) -> Self {
        Self::Object(Object { others: Some(Box::new(value)), ..Object::default() })
    }

    /// An object of settings, which may be written as `"off"` if `or_off`.
    pub(super) fn group(or_off: bool) -> Self {
        Self::Object(Object { or_off, ..Object::default() })
    }
}

#[derive(Clone, Default)]
pub(super) struct Object {
    pub(super) fields: Vec<Field>,
    /// The shape under any other key, if there may be one.
    pub(super) others: Option<Box<Shape>>,
    pub(super) or_off: bool,
}

impl Object {
    pub(super) fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.fields.iter().map(|field| field.name)
    }
}

#[derive(Clone)]
pub(super) struct Field {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    pub(super) about: &'static str,
    pub(super) required: bool,
}

impl Field {
    pub(super) fn new(name: &'static str, shape: Shape, about: &'static str) -> Self {
        Self { name, shape, about, required: false }
    }

    pub(super) fn required(self) -> Self {
        Self { required: true, ..self }
    }
}
