//! The long connection's protobuf frames, and the joining of an event that comes in several.

use std::collections::{BTreeMap, VecDeque};

/// The most that the parts of unfinished events may hold together, counting [`PART_COST`] for each.
const MOST_BYTES: usize = 16 << 20;
const PART_COST: usize = 1024;

/// The `method` of a ping or a pong.
pub(crate) const CONTROL: i32 = 0;
/// The `method` of an event or its acknowledgement.
pub(crate) const DATA: i32 = 1;

/// The message `pbbp2.Frame`. It is proto2, so a required field is written even when it is 0.
#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Frame {
    #[prost(uint64, required, tag = "1")]
    pub(crate) seq_id: u64,
    #[prost(uint64, required, tag = "2")]
    pub(crate) log_id: u64,
    #[prost(int32, required, tag = "3")]
    pub(crate) service: i32,
    #[prost(int32, required, tag = "4")]
    pub(crate) method: i32,
    #[prost(message, repeated, tag = "5")]
    pub(crate) headers: Vec<Header>,
    #[prost(string, optional, tag = "6")]
    pub(crate) payload_encoding: Option<String>,
    #[prost(string, optional, tag = "7")]
    pub(crate) payload_type: Option<String>,
    #[prost(bytes = "vec", optional, tag = "8")]
    pub(crate) payload: Option<Vec<u8>>,
    #[prost(string, optional, tag = "9")]
    pub(crate) log_id_new: Option<String>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Header {
    #[prost(string, required, tag = "1")]
    key: String,
    #[prost(string, required, tag = "2")]
    value: String,
}

impl Frame {
    /// A header's value, or an empty string.
    pub(crate) fn header(&self, key: &str) -> &str {
        self.headers.iter().find(|header| header.key == key).map_or("", |header| &header.value)
    }

    pub(crate) fn with_header(mut self, key: &str, value: impl ToString) -> Self {
        self.headers.push(Header { key: key.to_owned(), value: value.to_string() });
        self
    }
}

struct Unfinished {
    id: String,
    count: usize,
    parts: BTreeMap<usize, Vec<u8>>,
    cost: usize,
}

/// Joins the parts of events. When it is full it drops the oldest event, which Feishu sends again.
#[derive(Default)]
pub(crate) struct Joiner {
    unfinished: VecDeque<Unfinished>,
    cost: usize,
}

impl Joiner {
    /// Takes the frame's payload, and gives the whole event if that completes one.
    pub(crate) fn take(&mut self, frame: &mut Frame) -> Option<Vec<u8>> {
        let (payload, id) = (frame.payload.take().unwrap_or_default(), frame.header("message_id"));
        let count = frame.header("sum").parse().unwrap_or(1);
        if count <= 1 {
            return Some(payload);
        }
        let number = frame.header("seq").parse().ok().filter(|number| *number < count)?;
        let at = self.unfinished.iter().position(|event| event.id == id && event.count == count).unwrap_or_else(|| {
            self.unfinished.push_back(Unfinished { id: id.to_owned(), count, parts: BTreeMap::new(), cost: 0 });
            self.unfinished.len() - 1
        });
        let (event, cost) = (&mut self.unfinished[at], payload.len() + id.len() + PART_COST);
        if event.parts.insert(number, payload).is_none() {
            (event.cost, self.cost) = (event.cost + cost, self.cost + cost);
        }
        if event.parts.len() == count {
            return Some(self.remove(at)?.parts.into_values().flatten().collect());
        }
        while self.cost > MOST_BYTES {
            self.remove(0)?;
        }
        None
    }

    fn remove(&mut self, at: usize) -> Option<Unfinished> {
        self.unfinished.remove(at).inspect(|event| self.cost -= event.cost)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use prost::Message;

    fn part(id: &str, number: impl ToString, count: impl ToString, payload: impl Into<Vec<u8>>) -> Frame {
        let frame = Frame { payload: Some(payload.into()), ..Frame::default() };
        frame.with_header("message_id", id).with_header("seq", number).with_header("sum", count)
    }

    #[test]
    fn required_fields_are_written_even_when_they_are_zero() {
        let ping = Frame { service: 7, ..Frame::default() }.with_header("type", "ping");
        assert_eq!(ping.encode_to_vec(), b"\x08\x00\x10\x00\x18\x07\x20\x00\x2a\x0c\x0a\x04type\x12\x04ping");
    }

    #[test]
    fn parts_are_joined_whatever_their_order_and_senseless_ones_are_dropped() {
        let mut joiner = Joiner::default();
        let frames = [
            part("a", 2, 3, "3"),
            part("b", 0, 2, "x"),
            part("a", 0, 3, "1"),
            part("a", 0, 3, "1"),
            part("a", 3, 3, "?"),
            part("a", -1, 3, "?"),
            part("c", 0, usize::MAX, "?"),
            part("d", 0, 1, "whole"),
            part("a", 1, 3, "2"),
            part("b", 1, 2, "y"),
        ];
        let events = frames.into_iter().filter_map(|mut frame| joiner.take(&mut frame));
        assert_eq!(Vec::from_iter(events), [&b"whole"[..], b"123", b"xy"]);
    }

    #[test]
    fn the_oldest_unfinished_event_makes_room() {
        let mut joiner = Joiner::default();
        for id in ["a", "b", "c"] {
            assert_eq!(joiner.take(&mut part(id, 0, 2, vec![0; MOST_BYTES / 3])), None);
        }
        assert_eq!(joiner.take(&mut part("a", 1, 2, "")), None);
        assert_eq!(joiner.take(&mut part("b", 1, 2, "")).map(|event| event.len()), Some(MOST_BYTES / 3));
    }
}
