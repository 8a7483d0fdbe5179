//! The released API of `tutur_delay`, as `generate.py` wrote it.

pub mod delay {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::time::Instant;
    use tutur_chunker::Envelope;
    use tutur_delay::{Delay, DelayConfig};

    pub fn new<B>(config: DelayConfig, seed: u64) -> Delay<B> {
        Delay::new(config, seed)
    }
    pub fn handle_envelope<B>(this: &mut Delay<B>, envelope: Envelope<B>) {
        Delay::handle_envelope(this, envelope)
    }
    pub fn handle_confirmation<B>(this: &mut Delay<B>, now: Instant) {
        Delay::handle_confirmation(this, now)
    }
    pub fn poll_envelope<B>(this: &mut Delay<B>, now: Instant) -> Option<Envelope<B>> {
        Delay::poll_envelope(this, now)
    }
    pub fn deadline<B>(this: &Delay<B>) -> Option<Instant> {
        Delay::deadline(this)
    }
    pub fn drain<B>(this: &mut Delay<B>) -> impl Iterator<Item = Envelope<B>> {
        Delay::drain(this)
    }
    pub fn drain_is_send<B: Send>(this: &mut Delay<B>) -> impl Iterator<Item = Envelope<B>> + Send {
        Delay::drain(this)
    }
    pub fn traits_1<B: Send>(value: Delay<B>) -> impl Send {
        value
    }
    pub fn traits_2<B: Sync>(value: Delay<B>) -> impl Sync {
        value
    }
    pub fn traits_3<B: Unpin>(value: Delay<B>) -> impl Unpin {
        value
    }
    pub fn traits_4<B: UnwindSafe>(value: Delay<B>) -> impl UnwindSafe {
        value
    }
    pub fn traits_5<B: RefUnwindSafe>(value: Delay<B>) -> impl RefUnwindSafe {
        value
    }
    pub fn traits_6<B: Clone>(value: Delay<B>) -> impl Clone {
        value
    }
    pub fn traits_7<B: Debug>(value: Delay<B>) -> impl Debug {
        value
    }
}

#[cfg(feature = "actor")]
pub mod delay_actor {
    use actix::{Actor, Context, Handler, Recipient};
    use tutur_chunker::{Confirmation, Envelope};
    use tutur_delay::{DelayActor, DelayConfig};

    pub fn new<B: Send + Unpin + 'static>(
        config: DelayConfig,
        seed: u64,
        next: Recipient<Envelope<B>>,
    ) -> DelayActor<B> {
        DelayActor::new(config, seed, next)
    }
    pub fn traits_1<B: Send + 'static>(value: DelayActor<B>) -> impl Send {
        value
    }
    pub fn traits_2<B: Send + 'static + Sync>(value: DelayActor<B>) -> impl Sync {
        value
    }
    pub fn traits_3<B: Send + 'static + Unpin>(value: DelayActor<B>) -> impl Unpin {
        value
    }
    pub fn traits_4<B: Send + Unpin + 'static>(
        value: DelayActor<B>,
    ) -> impl Actor<Context = Context<DelayActor<B>>> + Handler<Confirmation, Result = ()> + Handler<Envelope<B>, Result = ()>
    {
        value
    }
}

pub mod delay_config {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::time::Duration;
    use tutur_delay::{DelayConfig, DelayConfigError};

    const _: fn() -> DelayConfig = DelayConfig::natural;
    const _: fn(Duration, Duration) -> Result<DelayConfig, DelayConfigError> = DelayConfig::custom;
    const _: fn(DelayConfig) -> DelayConfig = DelayConfig::without_confirmations;
    const _: fn(&DelayConfig) -> Duration = DelayConfig::min;
    const _: fn(&DelayConfig) -> Duration = DelayConfig::max;
    const _: fn(&DelayConfig) -> bool = DelayConfig::awaits_confirmations;
    pub fn traits(
        value: DelayConfig,
    ) -> impl Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod delay_config_error {
    use std::fmt::{Debug, Display};
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_delay::DelayConfigError;

    pub fn traits(
        value: DelayConfigError,
    ) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error
    {
        value
    }
}
