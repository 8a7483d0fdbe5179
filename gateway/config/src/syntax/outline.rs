//! A pass over JSON5 for what its parser lets by: a repeated key, of which the first would be lost unseen,
//! numbers that JSON cannot hold, and nesting that would overflow the stack.

use super::{MAX_DEPTH, too_deep};
use crate::error::KeyPath;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use std::{collections::HashSet, fmt};

pub(super) fn outline(text: &str) -> Result<(), json5::Error> {
    Outline(0).deserialize(&mut json5::Deserializer::from_str(text))
}

/// A value at this depth.
#[derive(Clone, Copy)]
struct Outline(usize);

impl<'de> DeserializeSeed<'de> for Outline {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.0 > MAX_DEPTH {
            return Err(de::Error::custom(too_deep()));
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident($($value:ty)?)),+) => {
        $(fn $method<E>(self $(, _: $value)?) -> Result<(), E> { Ok(()) })+
    };
}

impl<'de> Visitor<'de> for Outline {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_str(&str));

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        if number.is_finite() { Ok(()) } else { Err(E::custom("a number must be finite")) }
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_u128(number.into())
    }

    fn visit_u128<E: de::Error>(self, number: u128) -> Result<(), E> {
        self.visit_i128(number.try_into().unwrap_or(i128::MAX))
    }

    fn visit_i128<E: de::Error>(self, number: i128) -> Result<(), E> {
        i64::try_from(number).map(drop).map_err(|_| E::custom("a number this large must be put in quotes"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Self(self.0 + 1))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut seen = HashSet::new();
        while let Some(key) = entries.next_key::<String>()? {
            if let Some(key) = seen.replace(key) {
                let key = KeyPath::default().key(&key);
                return Err(de::Error::custom(format_args!("`{key}` is written twice in the object")));
            }
            entries.next_value_seed(Self(self.0 + 1))?;
        }
        Ok(())
    }
}
