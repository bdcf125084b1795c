//! Lenient, borrowed fields for the records of formats that change without notice.
//!
//! Derive `Default` and `Deserialize` with `#[serde(default)]` on a struct of [`Field`], [`Object`]
//! and [`List`]. Any of them may then be absent, null or of another type without losing the
//! record, and no text is decoded until it is asked for.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use ratchet_events::fact::Tokens;
use ratchet_events::time::{self, Millis};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::escaped::Escaped;

/// Any JSON value, as it is written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Field<'a>(&'a str);

impl<'a> Field<'a> {
    /// `json` is one value, and not null.
    pub fn of_json(json: &'a str) -> Self {
        Self(json)
    }

    /// It is there and not null.
    pub fn is_present(self) -> bool {
        !self.0.is_empty()
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_present() { self } else { other }
    }

    pub fn json(self) -> &'a str {
        self.0
    }

    /// A string still in its escapes; empty for any other value.
    pub fn escaped(self) -> Escaped<'a> {
        Escaped::new(self.tag())
    }

    /// A string that needs no decoding, such as a type or an id; empty for any other value.
    pub fn tag(self) -> &'a str {
        self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default()
    }

    /// An id, whether it is written as a string or as a number.
    pub fn id(self) -> Option<&'a str> {
        let is_number = self.0.starts_with(|first: char| first.is_ascii_digit());
        Some(if is_number { self.0 } else { self.tag() }).filter(|id| !id.is_empty())
    }

    /// A string that is not empty.
    pub fn text(self) -> Option<Cow<'a, str>> {
        Some(self.escaped().decode()).filter(|text| !text.is_empty())
    }

    pub fn string(self) -> Option<String> {
        self.text().map(Cow::into_owned)
    }

    /// The start of a string; see [`crate::text::excerpt`].
    pub fn excerpt(self, limit: usize) -> Option<String> {
        Some(self.escaped().excerpt(limit)).filter(|text| !text.is_empty())
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    /// Gateways and converters write numbers in quotes, too.
    pub fn number(self) -> Option<f64> {
        self.0.trim_matches('"').parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// A whole number that fits `N`. `3.0` is one.
    pub fn integer<N: TryFrom<i64>>(self) -> Option<N> {
        let from_float = || self.number().filter(|number| number.fract() == 0.0).map(|n| n as i64);
        self.0.parse().ok().or_else(from_float)?.try_into().ok()
    }

    /// A token count, where absent means zero. `None` is a value that no count can have.
    pub fn tokens(self) -> Option<u64> {
        if self.is_present() {
            self.integer().filter(|count| *count <= Tokens::MAX)
        } else {
            Some(0)
        }
    }

    /// A duration in milliseconds, from a number of units that are `unit` milliseconds long.
    pub fn duration(self, unit: Millis) -> Option<u64> {
        duration(self.number()?, unit)
    }

    /// An RFC 3339 timestamp.
    pub fn time(self) -> Option<Millis> {
        time::parse(self.tag())
    }

    pub fn epoch_seconds(self) -> Option<Millis> {
        time::plausible(self.integer::<Millis>()?.checked_mul(time::SECOND)?)
    }

    pub fn epoch_millis(self) -> Option<Millis> {
        time::plausible(self.integer()?)
    }

    /// A cost in picodollars, from a number of units that are worth `unit` each. Harnesses write 0
    /// where they do not know.
    pub fn cost(self, unit: f64) -> Option<u64> {
        const MILLION_DOLLARS: f64 = 1e18;
        let picodollars = (self.number()? * unit).round();
        (1.0..MILLION_DOLLARS).contains(&picodollars).then_some(picodollars as u64)
    }

    /// Looks inside, at the price of a second pass. A value of another shape gives the default.
    pub fn parse<T: Deserialize<'a> + Default>(self) -> T {
        if self.is_present() { parse_or_default(self.0) } else { T::default() }
    }

    /// The texts of a value that is either a string or a list of `{"text": …}` parts.
    pub fn texts(self) -> Vec<Escaped<'a>> {
        #[derive(Default, serde::Deserialize)]
        #[serde(default)]
        struct Part<'a> {
            #[serde(borrow)]
            text: Field<'a>,
        }
        if !self.0.starts_with('[') {
            return vec![self.escaped()];
        }
        let parts = self.parse::<List<Part>>();
        parts.iter().filter(|part| part.text.is_present()).map(|part| part.text.escaped()).collect()
    }
}

/// Reads JSON that a record holds in a string, such as a call's arguments.
pub fn parse_or_default<'a, T: Deserialize<'a> + Default>(json: &'a str) -> T {
    serde_json::from_str(json).unwrap_or_default()
}

/// See [`Field::duration`]. Nothing that an agent waits for takes a year.
pub fn duration(units: f64, unit: Millis) -> Option<u64> {
    let millis = (units * unit as f64).round();
    (0.0..(365 * time::DAY) as f64).contains(&millis).then_some(millis as u64)
}

impl<'de: 'a, 'a> Deserialize<'de> for Field<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Self(if json == "null" { "" } else { json }))
    }
}

/// A nested object, read in the same pass. Box a large `T` that few records have.
#[derive(Debug)]
pub struct Object<T>(Option<T>);

/// A list of objects. A plain string in its place is kept, as message contents are often either.
#[derive(Debug)]
pub struct List<T> {
    items: Vec<T>,
    text: Option<String>,
}

impl<T> List<T> {
    /// The string that stood in place of the list.
    pub fn as_text(&self) -> Option<&str> {
        self.text.as_deref()
    }
}

impl<T> Default for Object<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { items: Vec::new(), text: None }
    }
}

impl<T> Deref for Object<T> {
    type Target = Option<T>;

    fn deref(&self) -> &Option<T> {
        &self.0
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Object<T> {
    fn deref_mut(&mut self) -> &mut Option<T> {
        &mut self.0
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

/// A value that takes the shapes it knows, and is its default for any other.
trait Shape<'de>: Default {
    fn from_text(_: &str) -> Self {
        Self::default()
    }

    fn from_map<A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(map).map(|_| Self::default())
    }

    fn from_list<A: SeqAccess<'de>>(list: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(list).map(|_| Self::default())
    }
}

impl<'de, T: Deserialize<'de>> Shape<'de> for Object<T> {
    fn from_map<A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(|object| Self(Some(object)))
    }
}

impl<'de, T: Deserialize<'de>> Shape<'de> for List<T> {
    fn from_text(text: &str) -> Self {
        Self { items: Vec::new(), text: Some(text.to_owned()) }
    }

    fn from_list<A: SeqAccess<'de>>(mut list: A) -> Result<Self, A::Error> {
        let mut items = Vec::new();
        while let Some(Object(item)) = list.next_element()? {
            items.extend(item);
        }
        Ok(Self { items, text: None })
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyShape(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyShape(PhantomData))
    }
}

struct AnyShape<S>(PhantomData<S>);

impl<'de, S: Shape<'de>> Visitor<'de> for AnyShape<S> {
    type Value = S;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<S, A::Error> {
        S::from_map(map)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<S, A::Error> {
        S::from_list(list)
    }

    fn visit_str<E>(self, text: &str) -> Result<S, E> {
        Ok(S::from_text(text))
    }

    fn visit_unit<E>(self) -> Result<S, E> {
        Ok(S::default())
    }

    fn visit_bool<E>(self, _: bool) -> Result<S, E> {
        Ok(S::default())
    }

    fn visit_i64<E>(self, _: i64) -> Result<S, E> {
        Ok(S::default())
    }

    fn visit_u64<E>(self, _: u64) -> Result<S, E> {
        Ok(S::default())
    }

    fn visit_f64<E>(self, _: f64) -> Result<S, E> {
        Ok(S::default())
    }
}
