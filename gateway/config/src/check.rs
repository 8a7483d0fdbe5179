//! Holds a document to its shape.

use super::{
    error::{KeyPath, Problems},
    hint::nearest,
    keys::Key,
    merge_keys::MERGE_KEY,
    notices::Notice,
    scalar,
    shape::{Object, Shape},
    stray, tree,
    variables::{self, Variables},
};
use serde_json::{Map, Value};
use tutur_streams::redact::{PatternError, Patterns};

/// The document with variables expanded, each value in its one form, and without nulls or the values at fault.
/// An item at fault in a list becomes null, so that the others keep their positions.
pub(super) fn check(shape: &Shape, document: &Value, variables: Variables<'_>) -> (Value, Problems) {
    let mut checker = Checker { variables, problems: Problems::default() };
    let checked = checker.value(shape, document, &KeyPath::default());
    (checked.unwrap_or_default(), checker.problems)
}

struct Checker<'a> {
    variables: Variables<'a>,
    problems: Problems,
}

impl Checker<'_> {
    fn value(&mut self, shape: &Shape, value: &Value, at: &KeyPath) -> Option<Value> {
        let expanded;
        let value = match (value, self.variables) {
            (Value::String(text), Variables::Expand(lookup)) => {
                expanded = Value::from(self.report(variables::expand(text, lookup), at)?);
                &expanded
            }
            (Value::String(text), Variables::Later) if text.contains("${") => {
                self.report(variables::expand(text, &|_| Some(String::new())), at)?;
                match shape {
                    Shape::List(_) | Shape::Object(Object { or_off: false, .. }) => value,
                    _ => return Some(value.clone()),
                }
            }
            _ => value,
        };
        match (shape, value) {
            (Shape::Object(object), Value::Object(entries)) => Some(self.object(object, entries, at).into()),
            (Shape::Object(object), _) if object.or_off && scalar::switch(value) == Some(false) => Some(false.into()),
            (Shape::List(item), Value::Array(items)) if matches!(**item, Shape::Pattern) => self.patterns(items, at),
            (Shape::List(item), Value::Array(items)) => Some(self.list(item, items, at)),
            (Shape::Any, Value::Array(items)) => Some(self.list(shape, items, at)),
            (Shape::Any, Value::Object(entries)) => {
                let entry = |(key, value): (&String, _)| Some((key.clone(), self.value(shape, value, &at.key(key))?));
                Some(Value::Object(entries.iter().filter_map(entry).collect()))
            }
            (Shape::Any, _) => Some(value.clone()),
            _ => self.report(scalar::read(shape, value), at),
        }
    }

    fn report<T>(&mut self, result: Result<T, String>, at: &KeyPath) -> Option<T> {
        result.map_err(|message| self.problems.add(at.clone(), message)).ok()
    }

    fn list(&mut self, shape: &Shape, items: &[Value], at: &KeyPath) -> Value {
        items.iter().enumerate().map(|(index, item)| self.value(shape, item, &at.index(index))).collect()
    }

    /// A pattern at fault is quoted as it was written, so what a variable holds is not shown.
    fn patterns(&mut self, written: &[Value], at: &KeyPath) -> Option<Value> {
        /// Stands for a pattern that cannot be judged, so that the others keep their positions.
        const SOUND: &str = "a";
        let checked = self.list(&Shape::Pattern, written, at);
        let is_known = |text: &&str| !matches!(self.variables, Variables::Later) || !text.contains("${");
        let patterns: Vec<_> = tree::items(&checked).map(|it| it.as_str().filter(is_known).unwrap_or(SOUND)).collect();
        let Err(PatternError { index, cause }) = Patterns::new(&patterns) else { return Some(checked) };
        // A pattern may be a secret itself, so it is not quoted.
        self.report(Err(format!("the pattern {cause}")), &at.index(index))
    }

    fn object(&mut self, object: &Object, entries: &Map<String, Value>, at: &KeyPath) -> Map<String, Value> {
        let mut checked = Map::new();
        for (key, value) in entries {
            let at = at.key(key);
            let field = object.field(key);
            let Some(shape) = field.map(|field| &field.shape).or(object.others.as_deref()) else {
                self.problems.add(at, stray::explain(key, object));
                continue;
            };
            if value.is_null() && !matches!(shape, Shape::Any) {
                continue;
            }
            let is_misplaced = !object.fields.is_empty() && !value.is_object() && stray::is_known(key);
            if field.is_none() && (is_misplaced || key == MERGE_KEY && matches!(shape, Shape::Object(_))) {
                self.problems.add(at, stray::explain(key, object));
                continue;
            }
            let value = self.value(shape, value, &at);
            // A misspelt channel passes for an embedder's own, whose keys are fewer. Its name is what is wrong.
            let misspelt = field.is_none() && self.problems.any_under(&at);
            if let Some(near) = nearest(key, object.names()).filter(|_| misspelt && value.is_some()) {
                self.problems.forget_under(&at);
                self.problems.add(at, format!("unknown name; did you mean `{near}`?"));
            } else {
                checked.extend(value.map(|value| (key.clone(), value)));
            }
        }
        for field in object.fields.iter().filter(|field| field.required) {
            let attempted = entries.iter().any(|(key, value)| {
                !value.is_null() && nearest(key, object.names()).is_some_and(|near| near == field.name)
            });
            if !attempted {
                let message = format!("needs `{}`: {}", field.name, scalar::expected(&field.shape));
                self.problems.add(at.clone(), message);
            }
        }
        for (min, max) in [("minChars", "maxChars"), ("minMs", "maxMs")] {
            let number = |name| object.field(name).and(checked.get(name)).and_then(Value::as_u64);
            if let Some((low, high)) = number(min).zip(number(max)).filter(|(low, high)| low > high) {
                self.problems.add(at.key(min), format!("{low} is above `{max}`, {high}; lower one or raise the other"));
            }
        }
        let (older, newer) = (Key::Notice.path(), Notice::Interrupted.name());
        if checked.contains_key(older) && checked.get(Key::Notices.path()).is_some_and(|it| it.get(newer).is_some()) {
            self.problems.add(at.key(older), format!("`notices.{newer}` is the same setting; remove one"));
        }
        checked
    }
}
