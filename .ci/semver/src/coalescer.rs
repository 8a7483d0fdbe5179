//! The released API of `tutur_coalescer`, as `generate.py` wrote it.

pub mod coalesce_config {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::time::Duration;
    use tutur_chunker::BreakPreference;
    use tutur_coalescer::{CoalesceConfig, CoalesceConfigError};

    const _: fn(usize, usize, Duration) -> Result<CoalesceConfig, CoalesceConfigError> = CoalesceConfig::new;
    const _: fn(CoalesceConfig, BreakPreference) -> CoalesceConfig = CoalesceConfig::with_joiner;
    const _: fn(&CoalesceConfig) -> usize = CoalesceConfig::min_chars;
    const _: fn(&CoalesceConfig) -> usize = CoalesceConfig::max_chars;
    const _: fn(&CoalesceConfig) -> Duration = CoalesceConfig::idle;
    const _: fn(&CoalesceConfig) -> BreakPreference = CoalesceConfig::joiner;
    pub fn traits(
        value: CoalesceConfig,
    ) -> impl Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod coalesce_config_error {
    use std::fmt::{Debug, Display};
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_coalescer::CoalesceConfigError;

    pub fn traits(
        value: CoalesceConfigError,
    ) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error
    {
        value
    }
}

pub mod coalescer {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::time::Instant;
    use tutur_chunker::Block;
    use tutur_coalescer::{CoalesceConfig, Coalescer};

    const _: fn(CoalesceConfig) -> Coalescer = Coalescer::new;
    const _: fn(&mut Coalescer, Block, Instant) = Coalescer::handle_block;
    const _: fn(&mut Coalescer, Instant) = Coalescer::handle_timeout;
    const _: fn(&mut Coalescer) = Coalescer::flush;
    const _: fn(&mut Coalescer) = Coalescer::discard;
    const _: fn(&mut Coalescer) -> Option<Block> = Coalescer::poll_block;
    const _: fn(&Coalescer) -> Option<Instant> = Coalescer::deadline;
    pub fn traits(value: Coalescer) -> impl Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

#[cfg(feature = "actor")]
pub mod coalescer_actor {
    use actix::{Actor, Context, Handler, Recipient};
    use tutur_chunker::Envelope;
    use tutur_coalescer::{CoalesceConfig, CoalescerActor};

    pub fn new<B: Send + Unpin + 'static>(config: CoalesceConfig, next: Recipient<Envelope<B>>) -> CoalescerActor<B> {
        CoalescerActor::new(config, next)
    }
    pub fn traits_1<B: Send + 'static>(value: CoalescerActor<B>) -> impl Send + Sync + Unpin {
        value
    }
    pub fn traits_2<B: Send + Unpin + 'static>(
        value: CoalescerActor<B>,
    ) -> impl Actor<Context = Context<CoalescerActor<B>>> + Handler<Envelope<B>, Result = ()> {
        value
    }
}
