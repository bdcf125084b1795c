//! Protobuf messages without a schema, by field number.

use ratchet_events::time::{self, Millis, SECOND};

/// What is missing or damaged is empty, or 0, as protobuf has it.
#[derive(Clone, Copy, Default)]
pub struct Message<'a>(pub &'a [u8]);

enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
    Fixed,
}

impl<'a> Message<'a> {
    pub fn all(self, field: u64) -> impl Iterator<Item = Self> {
        self.fields().filter_map(move |found| match found {
            (number, Value::Bytes(bytes)) if number == field => Some(Self(bytes)),
            _ => None,
        })
    }

    pub fn find(self, field: u64) -> Option<Self> {
        self.all(field).next()
    }

    pub fn get(self, field: u64) -> Self {
        self.find(field).unwrap_or_default()
    }

    pub fn text(self, field: u64) -> Option<&'a str> {
        str::from_utf8(self.get(field).0).ok().filter(|text| !text.is_empty())
    }

    pub fn number(self, field: u64) -> u64 {
        let found = self.fields().find_map(|found| match found {
            (number, Value::Number(value)) if number == field => Some(value),
            _ => None,
        });
        found.unwrap_or_default()
    }

    pub fn time(self, field: u64) -> Option<Millis> {
        let stamp = self.find(field)?;
        let seconds = Millis::try_from(stamp.number(1)).ok()?.checked_mul(SECOND)?;
        time::plausible(seconds.checked_add((stamp.number(2) / 1_000_000) as Millis)?)
    }

    fn fields(self) -> impl Iterator<Item = (u64, Value<'a>)> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let tag = varint(&mut rest)?;
            let value = match tag & 7 {
                0 => Value::Number(varint(&mut rest)?),
                1 => rest.split_off(..8).map(|_| Value::Fixed)?,
                2 => {
                    let len = usize::try_from(varint(&mut rest)?).ok()?;
                    Value::Bytes(rest.split_off(..len)?)
                }
                5 => rest.split_off(..4).map(|_| Value::Fixed)?,
                _ => return None,
            };
            Some((tag >> 3, value))
        })
    }
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)?;
    let groups = bytes.split_off(..=last)?.iter().rev();
    Some(groups.fold(0, |value, byte| (value << 7) | u64::from(byte & 0x7f)))
}
