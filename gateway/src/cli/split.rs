//! `tutur split`: the streaming chunker alone.

use super::{CommandError, CommandResult};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value};
use std::{
    borrow::Cow,
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    path::PathBuf,
    process::ExitCode,
};
use tutur_chunker::{Block, BreakPreference, ChunkConfig, Chunker};
use tutur_streams::{Decoder, Event, Format};

const BUFFER_BYTES: usize = 1 << 16;
/// The bits that are clear in ASCII.
const HIGH_BITS: u128 = u128::from_ne_bytes([0x80; 16]);

#[derive(clap::Args)]
#[command(
    after_help = "Sizes are UTF-16 units of Markdown.\n\nExamples:\n  tutur split --min 200 --max 800 reply.md\n  \
                        tutur split --jsonl --delta 4 < replies.jsonl"
)]
pub(super) struct Args {
    /// The Markdown to cut [default: standard input]
    file: Option<PathBuf>,
    /// The size a block should reach [default: 800, or --max if that is less]
    #[arg(long, value_name = "N")]
    min: Option<usize>,
    /// The size no block passes
    #[arg(long, value_name = "N", default_value_t = ChunkConfig::default().max_chars())]
    max: usize,
    /// The lowest boundary that ends a block once it has reached --min
    #[arg(long = "break", value_name = "BOUNDARY", default_value = "paragraph")]
    preference: Preference,
    /// Feed the chunker N characters at a time, as a model would; 0 feeds whatever has been read
    #[arg(long, value_name = "N", default_value_t = 0)]
    delta: usize,
    /// Print the blocks as a JSON array of strings
    #[arg(long, conflicts_with = "jsonl")]
    json: bool,
    /// Read one JSON object with a "text" per line, and write each back with its "blocks"
    #[arg(long)]
    jsonl: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preference {
    Paragraph,
    Newline,
    Sentence,
}

pub(super) fn run(args: Args) -> CommandResult {
    let min = args.min.unwrap_or(ChunkConfig::default().min_chars().min(args.max));
    let config = ChunkConfig::new(min, args.max)
        .map_err(|error| CommandError::usage(format_args!("{error}; change --min or --max")))?
        .with_break_preference(match args.preference {
            Preference::Paragraph => BreakPreference::Paragraph,
            Preference::Newline => BreakPreference::Newline,
            Preference::Sentence => BreakPreference::Sentence,
        });
    let input: Box<dyn Read> = match args.file.as_deref().filter(|path| *path != "-") {
        Some(path) => Box::new(
            File::open(path)
                .map_err(|error| CommandError::usage(format_args!("cannot read {}: {error}", path.display())))?,
        ),
        None => Box::new(io::stdin()),
    };
    let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
    let mut splitter = Splitter {
        chunker: Chunker::new(config),
        delta: args.delta,
        json: args.json || args.jsonl,
        printed: 0,
        out: BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock()),
    };
    let result = if args.jsonl { splitter.split_lines(&mut input) } else { splitter.split_text(&mut input) };
    splitter.out.flush().map_err(CommandError::output)?;
    result.map(|()| ExitCode::SUCCESS)
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a \"text\"")]
struct Row<'a> {
    #[serde(borrow)]
    text: Cow<'a, str>,
    #[serde(default, rename = "blocks", deserialize_with = "is_present")]
    has_blocks: bool,
}

fn is_present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(value).map(|_| true)
}

/// The text of a JSON line, and the line without its closing brace or any earlier `"blocks"`.
fn parse_row(line: &[u8]) -> Result<(Cow<'_, str>, Cow<'_, str>), String> {
    // Several times as fast as `str::from_utf8` beyond ASCII.
    let Some(Cow::Borrowed(line)) = encoding_rs::UTF_8.decode_without_bom_handling_and_without_replacement(line) else {
        return Err("the input is not valid UTF-8".into());
    };
    // The parser's own position would always say line 1.
    let cause = |error: serde_json::Error| error.to_string().replace(" at line 1 column ", " at column ");
    let row: Row = serde_json::from_str(line).map_err(cause)?;
    let open = line.strip_suffix('}').ok_or("expected an object with a \"text\"")?;
    if !row.has_blocks {
        return Ok((row.text, open.into()));
    }
    let mut fields: Map<String, Value> = serde_json::from_str(line).map_err(cause)?;
    fields.shift_remove("blocks");
    let mut open = Value::Object(fields).to_string();
    open.pop();
    Ok((row.text, open.into()))
}

fn unreadable(error: io::Error) -> CommandError {
    CommandError::failed(format_args!("cannot read the input: {error}"))
}

/// The length in bytes of the first `characters` of `text`, or of all of it for zero.
#[inline]
fn prefix_length(text: &str, characters: usize) -> usize {
    if let (1..8, Some(head)) = (characters, text.as_bytes().first_chunk::<16>()) {
        let head = u128::from_le_bytes(*head);
        if (head & HIGH_BITS) as u64 == 0 {
            return characters;
        }
        // One bit for each byte that starts a character, so that mixed scripts cost no branch.
        let starts = (!head | head << 1) & HIGH_BITS;
        let later = (0..characters).fold(starts, |starts, _| starts & starts.wrapping_sub(1));
        if later != 0 {
            return later.trailing_zeros() as usize / 8;
        }
    }
    if characters == 0 { text.len() } else { text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at) }
}

/// As `serde_json` writes it, but without going byte by byte.
fn write_json_string(out: &mut impl Write, text: &str) -> io::Result<()> {
    let bytes = text.as_bytes();
    if bytes.iter().fold(false, |found, &byte| found | (byte < b' ' && byte != b'\n')) {
        return Ok(serde_json::to_writer(out, text)?);
    }
    out.write_all(b"\"")?;
    let mut written = 0;
    for at in memchr::memchr3_iter(b'\n', b'"', b'\\', bytes) {
        out.write_all(&bytes[written..at])?;
        out.write_all(&[b'\\', if bytes[at] == b'\n' { b'n' } else { bytes[at] }])?;
        written = at + 1;
    }
    out.write_all(&bytes[written..])?;
    out.write_all(b"\"")
}

struct Splitter<W> {
    chunker: Chunker,
    delta: usize,
    json: bool,
    /// The blocks of the current text so far.
    printed: usize,
    out: W,
}

impl<W: Write> Splitter<W> {
    fn split_text(&mut self, input: &mut impl BufRead) -> Result<(), CommandError> {
        self.out.write_all(if self.json { b"[" } else { b"" }).map_err(CommandError::output)?;
        let read = self.feed_all(input);
        // The text before a fault is still cut and printed.
        self.finish(if self.json { b"]\n" } else { b"" }).map_err(CommandError::output)?;
        read
    }

    fn feed_all(&mut self, input: &mut impl BufRead) -> Result<(), CommandError> {
        let mut decoder = Decoder::new(Format::Text);
        loop {
            let bytes = input.fill_buf().map_err(unreadable)?;
            let (length, mut text) = (bytes.len(), String::new());
            let mut collect = |event| {
                if let Event::TextDelta(delta) = event {
                    text.push_str(&delta);
                }
            };
            let decoded = if length == 0 { decoder.finish(&mut collect) } else { decoder.push(bytes, &mut collect) };
            input.consume(length);
            self.feed(&text).and_then(|()| self.out.flush()).map_err(CommandError::output)?;
            if decoded.is_err() || length == 0 {
                return decoded.map_err(CommandError::failed);
            }
        }
    }

    fn split_lines(&mut self, input: &mut BufReader<impl Read>) -> Result<(), CommandError> {
        let mut buffer = Vec::new();
        for number in 1_u64.. {
            // Whoever writes a line and waits for its answer gets it.
            if input.buffer().is_empty() {
                self.out.flush().map_err(CommandError::output)?;
            }
            // A line that is in the reader's buffer already is not copied.
            let buffered = memchr::memchr(b'\n', input.buffer()).map_or(0, |end| end + 1);
            buffer.clear();
            if buffered == 0 && input.read_until(b'\n', &mut buffer).map_err(unreadable)? == 0 {
                break;
            }
            let line = if buffered == 0 { &buffer } else { &input.buffer()[..buffered] };
            let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line).trim_ascii();
            if !line.is_empty() {
                let (text, open) =
                    parse_row(line).map_err(|cause| CommandError::failed(format_args!("line {number}: {cause}")))?;
                let written = write!(self.out, "{open},\"blocks\":[").and_then(|()| self.feed(&text));
                written.and_then(|()| self.finish(b"]}\n")).map_err(CommandError::output)?;
            }
            input.consume(buffered);
        }
        Ok(())
    }

    #[inline(never)]
    fn feed(&mut self, mut text: &str) -> io::Result<()> {
        let characters = self.delta;
        while !text.is_empty() {
            let delta;
            (delta, text) = text.split_at(prefix_length(text, characters));
            self.chunker.push(delta);
            self.print_ready()?;
        }
        Ok(())
    }

    fn finish(&mut self, ending: &[u8]) -> io::Result<()> {
        self.chunker.flush();
        self.print_ready()?;
        self.printed = 0;
        self.out.write_all(ending)
    }

    #[inline(always)]
    fn print_ready(&mut self) -> io::Result<()> {
        while let Some(block) = self.chunker.poll_block() {
            self.print(&block)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn print(&mut self, block: &Block) -> io::Result<()> {
        self.printed += 1;
        if self.json {
            self.out.write_all(if self.printed > 1 { b"," } else { b"" })?;
            return write_json_string(&mut self.out, block.text());
        }
        let (number, size, boundary) = (self.printed, block.size(), block.boundary());
        writeln!(self.out, "── block {number}, size {size}, {boundary} ──\n{}", block.text())
    }
}

#[cfg(test)]
mod tests {
    use super::prefix_length;

    #[test]
    fn a_delta_has_as_many_characters_as_asked_for() {
        let text = "plain ASCII text, é Привет 雨が降る。傘を持つ 😀😀😀😀😀😀 a😀é雨 and the end";
        for (start, _) in text.char_indices() {
            let rest = &text[start..];
            assert_eq!(prefix_length(rest, 0), rest.len());
            for characters in 1..20 {
                let expected: usize = rest.chars().take(characters).map(char::len_utf8).sum();
                assert_eq!(prefix_length(rest, characters), expected, "{characters} of {rest:?}");
            }
        }
    }
}
