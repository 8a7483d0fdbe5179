//! Tells the format of a pasted reply that is not in the format that was chosen.

use tutur_streams::{Decoder, Event, Format};

/// How the lines of JSON and of server-sent events start.
const STREAM_STARTS: [&str; 6] = ["{", "[{", "data:", "event:", "id:", ":"];

/// A format that suits the reply, if `chosen` does not.
pub(super) fn better_format(reply: &str, chosen: Format) -> Option<Format> {
    let squeezed: String = reply.chars().filter(|it| !it.is_whitespace()).take(8).collect();
    let is_stream = squeezed.is_empty() || STREAM_STARTS.iter().any(|start| squeezed.starts_with(start));
    match chosen {
        Format::Text if !is_stream => None,
        _ if chosen != Format::Text && has_text(reply, chosen) => None,
        _ if is_stream => Format::ALL.iter().copied().find(|it| *it != Format::Text && has_text(reply, *it)),
        _ => Some(Format::Text),
    }
}

/// Whether it reads in this format as far as some text or a question. A stream that was pasted in part counts.
fn has_text(reply: &str, format: Format) -> bool {
    let (mut decoder, mut found) = (Decoder::new(format), false);
    let mut look = |event| found |= matches!(event, Event::TextDelta(_) | Event::Ask(_));
    let _ = decoder.push(reply.as_bytes(), &mut look).and_then(|()| decoder.finish(&mut look));
    found
}
