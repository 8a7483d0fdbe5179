//! The released API of `tutur_chunker`, as `generate.py` wrote it.

pub mod block {
    use std::fmt::Debug;
    use std::ops::Range;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::{Block, Boundary, BreakPreference};

    pub fn new(text: impl Into<String>) -> Block {
        Block::new(text)
    }
    const _: fn(&Block) -> &str = Block::text;
    const _: fn(Block) -> String = Block::into_text;
    const _: fn(&Block) -> usize = Block::size;
    const _: fn(&Block) -> Range<usize> = Block::source;
    const _: fn(&Block) -> &str = Block::original;
    const _: fn(&Block) -> &str = Block::separator;
    const _: fn(&Block) -> Boundary = Block::boundary;
    const _: fn(&Block) -> bool = Block::is_mergeable;
    const _: fn(&mut Block, Block, BreakPreference, usize) -> Result<(), Block> = Block::try_merge;
    pub fn traits(value: Block) -> impl Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod boundary {
    use std::fmt::{Debug, Display};
    use std::hash::Hash;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::Boundary;

    pub fn variants(value: Boundary) {
        let _: Boundary = Boundary::Paragraph;
        let _: Boundary = Boundary::Newline;
        let _: Boundary = Boundary::Sentence;
        let _: Boundary = Boundary::Whitespace;
        let _: Boundary = Boundary::CodeLine;
        let _: Boundary = Boundary::TableRow;
        let _: Boundary = Boundary::Hard;
        let _: Boundary = Boundary::End;
        match value {
            Boundary::Paragraph => {}
            Boundary::Newline => {}
            Boundary::Sentence => {}
            Boundary::Whitespace => {}
            Boundary::CodeLine => {}
            Boundary::TableRow => {}
            Boundary::Hard => {}
            Boundary::End => {}
            _ => {}
        }
    }
    pub fn traits(
        value: Boundary,
    ) -> impl Clone + Copy + Debug + Display + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe
    {
        value
    }
}

pub mod bounds_error {
    use std::fmt::{Debug, Display};
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::BoundsError;

    pub fn traits(
        value: BoundsError,
    ) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error
    {
        value
    }
}

pub mod break_preference {
    use std::fmt::Debug;
    use std::hash::Hash;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::BreakPreference;

    pub fn variants(value: BreakPreference) {
        let _: BreakPreference = BreakPreference::Paragraph;
        let _: BreakPreference = BreakPreference::Newline;
        let _: BreakPreference = BreakPreference::Sentence;
        match value {
            BreakPreference::Paragraph => {}
            BreakPreference::Newline => {}
            BreakPreference::Sentence => {}
            _ => {}
        }
    }
    const _: fn(BreakPreference) -> &'static str = BreakPreference::joiner;
    pub fn traits(
        value: BreakPreference,
    ) -> impl Clone + Copy + Debug + Default + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe
    {
        value
    }
}

pub mod chunk_config {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::{BoundsError, BreakPreference, ChunkConfig, ChunkMode};

    const _: fn(usize, usize) -> Result<ChunkConfig, BoundsError> = ChunkConfig::new;
    const _: fn(ChunkConfig, BreakPreference) -> ChunkConfig = ChunkConfig::with_break_preference;
    const _: fn(ChunkConfig, ChunkMode) -> ChunkConfig = ChunkConfig::with_mode;
    const _: fn(&ChunkConfig) -> usize = ChunkConfig::min_chars;
    const _: fn(&ChunkConfig) -> usize = ChunkConfig::max_chars;
    const _: fn(&ChunkConfig) -> BreakPreference = ChunkConfig::break_preference;
    const _: fn(&ChunkConfig) -> ChunkMode = ChunkConfig::mode;
    pub fn traits(
        value: ChunkConfig,
    ) -> impl Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod chunker {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::{Block, ChunkConfig, Chunker};

    const _: fn(ChunkConfig) -> Chunker = Chunker::new;
    const _: fn(&mut Chunker, &str) = Chunker::push;
    const _: fn(&mut Chunker) -> Option<Block> = Chunker::poll_block;
    const _: fn(&mut Chunker) = Chunker::flush;
    const _: fn(&Chunker) -> &str = Chunker::tail;
    const _: fn(&mut Chunker) = Chunker::discard;
    const _: fn(&mut Chunker, usize) = Chunker::resume_at;
    pub fn traits(value: Chunker) -> impl Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

#[cfg(feature = "actor")]
pub mod chunker_actor {
    use actix::{Actor, Context, Handler, Recipient};
    use tutur_chunker::{Chunker, ChunkerActor, Envelope};

    pub fn new<B: Send + 'static>(chunker: Chunker, next: Recipient<Envelope<B>>) -> ChunkerActor<B> {
        ChunkerActor::new(chunker, next)
    }
    pub fn traits_1<B: Send + 'static>(value: ChunkerActor<B>) -> impl Send + Sync + Unpin {
        value
    }
    pub fn traits_2<B: Send + Unpin + 'static>(
        value: ChunkerActor<B>,
    ) -> impl Actor<Context = Context<ChunkerActor<B>>> + Handler<Envelope<B>, Result = ()> {
        value
    }
}

pub mod chunk_mode {
    use std::fmt::Debug;
    use std::hash::Hash;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::ChunkMode;

    pub fn variants(value: ChunkMode) {
        let _: ChunkMode = ChunkMode::Length;
        let _: ChunkMode = ChunkMode::Newline;
        match value {
            ChunkMode::Length => {}
            ChunkMode::Newline => {}
            _ => {}
        }
    }
    pub fn traits(
        value: ChunkMode,
    ) -> impl Clone + Copy + Debug + Default + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe
    {
        value
    }
}

pub mod confirmation {
    use std::fmt::Debug;
    use std::ops::Range;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::Confirmation;

    const _: fn(u64, Range<usize>, Vec<String>) -> Confirmation = Confirmation::delivered;
    const _: fn(u64, Range<usize>) -> Confirmation = Confirmation::failed;
    const _: fn(&Confirmation) -> u64 = Confirmation::sequence;
    const _: fn(&Confirmation) -> Range<usize> = Confirmation::source;
    const _: fn(&Confirmation) -> &[String] = Confirmation::message_ids;
    const _: fn(&Confirmation) -> bool = Confirmation::is_delivered;
    pub fn traits_1(
        value: Confirmation,
    ) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
    #[cfg(feature = "actor")]
    pub fn traits_2(value: Confirmation) -> impl actix::Message<Result = ()> {
        value
    }
}

pub mod envelope {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::{Block, Envelope};

    pub fn variants<B>(value: Envelope<B>) {
        let _: fn(String) -> Envelope<B> = Envelope::Text;
        let _: Envelope<B> = Envelope::TextEnd;
        let _: fn(Block) -> Envelope<B> = Envelope::Block;
        let _: fn(B) -> Envelope<B> = Envelope::Barrier;
        let _: Envelope<B> = Envelope::Discard;
        let _: Envelope<B> = Envelope::End;
        match value {
            Envelope::Text(_) => {}
            Envelope::TextEnd => {}
            Envelope::Block(_) => {}
            Envelope::Barrier(_) => {}
            Envelope::Discard => {}
            Envelope::End => {}
            _ => {}
        }
    }
    pub fn traits_1<B: Send>(value: Envelope<B>) -> impl Send {
        value
    }
    pub fn traits_2<B: Sync>(value: Envelope<B>) -> impl Sync {
        value
    }
    pub fn traits_3<B: Unpin>(value: Envelope<B>) -> impl Unpin {
        value
    }
    pub fn traits_4<B: UnwindSafe>(value: Envelope<B>) -> impl UnwindSafe {
        value
    }
    pub fn traits_5<B: RefUnwindSafe>(value: Envelope<B>) -> impl RefUnwindSafe {
        value
    }
    pub fn traits_6<B: Clone>(value: Envelope<B>) -> impl Clone {
        value
    }
    pub fn traits_7<B: Debug>(value: Envelope<B>) -> impl Debug {
        value
    }
    pub fn traits_8<B: PartialEq>(value: Envelope<B>) -> impl PartialEq {
        value
    }
    #[cfg(feature = "actor")]
    pub fn traits_9<B: Send + 'static>(value: Envelope<B>) -> impl actix::Message<Result = ()> {
        value
    }
}

pub mod formula_len {
    use tutur_chunker::formula_len;

    const _: fn(&str, &str) -> Option<usize> = formula_len;
}

pub mod mend {
    use std::borrow::Cow;
    use tutur_chunker::mend;

    const _: fn(&str) -> Cow<'_, str> = mend;
}

pub mod packer {
    use std::borrow::Cow;
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_chunker::{Block, BoundsError, ChunkMode, Packer};

    const _: fn(usize) -> Result<Packer, BoundsError> = Packer::new;
    const _: fn(Packer, ChunkMode) -> Packer = Packer::with_mode;
    const _: fn(&mut Packer, &str) = Packer::push;
    const _: fn(&mut Packer) -> Option<Block> = Packer::poll_block;
    pub fn poll_fitting(this: &mut Packer, fits: impl FnMut(&str) -> bool) -> Option<Block> {
        Packer::poll_fitting(this, fits)
    }
    const _: fn(&Packer) -> Cow<'_, str> = Packer::pending;
    const _: fn(&mut Packer) = Packer::flush;
    const _: fn(&Packer) -> &str = Packer::tail;
    const _: fn(&mut Packer) = Packer::discard;
    const _: fn(&mut Packer, usize) = Packer::resume_at;
    pub fn traits(value: Packer) -> impl Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod utf16_len {
    use tutur_chunker::utf16_len;

    const _: fn(&str) -> usize = utf16_len;
}
