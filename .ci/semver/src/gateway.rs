//! The released API of `tutur`, as `generate.py` wrote it.

pub mod agent {
    use std::fmt::Debug;
    use tutur::{Agent, Error, Reply, ReplyOptions, Target};

    const _: fn(&Agent) -> &str = Agent::id;
    pub fn open(this: &Agent, target: Target) -> impl Future<Output = Result<Reply, Error>> + Send {
        Agent::open(this, target)
    }
    pub fn open_with(
        this: &Agent,
        target: Target,
        options: ReplyOptions,
    ) -> impl Future<Output = Result<Reply, Error>> + Send {
        Agent::open_with(this, target, options)
    }
    pub fn traits(value: Agent) -> impl Clone + Debug + Send + Sync + Unpin {
        value
    }
}

pub mod builder {
    use std::fmt::Debug;
    use std::path::PathBuf;
    use std::sync::Arc;
    use tutur::{Builder, Error, Tutur};
    use tutur_channels::Channel;

    pub fn channel(this: Builder, id: impl Into<String>, channel: impl Channel) -> Builder {
        Builder::channel(this, id, channel)
    }
    pub fn shared_channel(this: Builder, id: impl Into<String>, channel: Arc<dyn Channel>) -> Builder {
        Builder::shared_channel(this, id, channel)
    }
    #[cfg(feature = "outbox")]
    pub fn outbox(this: Builder, folder: impl Into<PathBuf>) -> Builder {
        Builder::outbox(this, folder)
    }
    const _: fn(Builder) -> Result<Tutur, Error> = Builder::start;
    pub fn traits(value: Builder) -> impl Debug + Send + Unpin {
        value
    }
}

pub mod channels {

    use tutur::channels::{
        Account, AccountStats, Ack, Address, Budget, CallKind, Channel, Checkpoint, Courier, CredentialKey,
        Credentials, DeliveryOptions, Dialect, Failure, FailureKind, Fitter, Frame, FrameShown, Halt, Inbox, Incoming,
        Journal, Media, MediaSource, MessageId, NativeStreaming, OnUncertain, Outcome, Outgoing, Parcel, Platform,
        Problem, Profile, RenderOptions, Rendered, ReplyToMode, Report, Scope, TableStyle, Terminal, Transport,
        async_trait, platforms, receive,
    };
}

pub mod config {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::path::Path;
    use tutur::{Config, ConfigError};

    const _: fn(Option<&Path>) -> Result<Config, ConfigError> = Config::load;
    const _: fn(&str) -> Result<Config, ConfigError> = Config::from_json5;
    pub fn traits(value: Config) -> impl Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod config_error {
    use std::fmt::{Debug, Display};
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::{ConfigError, Error};

    pub fn traits_1(
        value: ConfigError,
    ) -> impl Clone + Debug + Display + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error {
        value
    }
    pub fn traits_2(value: Error) -> impl From<ConfigError> {
        value
    }
}

pub mod decode_error {
    use std::fmt::{Debug, Display};
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::{DecodeError, DecodeErrorKind, Error};

    const _: fn(&DecodeError) -> DecodeErrorKind = DecodeError::kind;
    const _: fn(&DecodeError) -> u64 = DecodeError::line;
    pub fn traits_1(
        value: DecodeError,
    ) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error
    {
        value
    }
    pub fn traits_2(value: Error) -> impl From<DecodeError> {
        value
    }
}

pub mod decode_error_kind {
    use std::fmt::Debug;
    use std::hash::Hash;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::DecodeErrorKind;

    pub fn variants(value: DecodeErrorKind) {
        let _: DecodeErrorKind = DecodeErrorKind::BadInput;
        let _: DecodeErrorKind = DecodeErrorKind::BrokenOff;
        let _: DecodeErrorKind = DecodeErrorKind::TooLarge;
        let _: DecodeErrorKind = DecodeErrorKind::ForbiddenPath;
        match value {
            DecodeErrorKind::BadInput => {}
            DecodeErrorKind::BrokenOff => {}
            DecodeErrorKind::TooLarge => {}
            DecodeErrorKind::ForbiddenPath => {}
            _ => {}
        }
    }
    pub fn traits(
        value: DecodeErrorKind,
    ) -> impl Clone + Copy + Debug + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod decoder {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::{DecodeError, Decoder, Event, Format, MediaPaths};

    const _: fn(Format) -> Decoder = Decoder::new;
    const _: fn(Decoder, usize) -> Decoder = Decoder::with_limit;
    const _: fn(Decoder, MediaPaths) -> Decoder = Decoder::with_media_paths;
    const _: fn(Decoder, usize) -> Decoder = Decoder::with_media_limit;
    const _: fn(&Decoder) -> bool = Decoder::is_done;
    pub fn push(this: &mut Decoder, bytes: &[u8], out: &mut impl FnMut(Event)) -> Result<(), DecodeError> {
        Decoder::push(this, bytes, out)
    }
    pub fn finish(this: &mut Decoder, out: &mut impl FnMut(Event)) -> Result<(), DecodeError> {
        Decoder::finish(this, out)
    }
    pub fn traits(value: Decoder) -> impl Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod error {
    use std::fmt::{Debug, Display};
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::{ConfigError, DecodeError, Error, ErrorKind};

    const _: fn(&Error) -> ErrorKind = Error::kind;
    pub fn traits(
        value: Error,
    ) -> impl Clone
    + Debug
    + Display
    + Eq
    + From<ConfigError>
    + From<DecodeError>
    + PartialEq
    + RefUnwindSafe
    + Send
    + Sync
    + Unpin
    + UnwindSafe
    + std::error::Error {
        value
    }
}

pub mod error_kind {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::ErrorKind;

    pub fn variants(value: ErrorKind) {
        let _: ErrorKind = ErrorKind::Config;
        let _: ErrorKind = ErrorKind::BadInput;
        let _: ErrorKind = ErrorKind::BrokenOff;
        let _: ErrorKind = ErrorKind::Forbidden;
        let _: ErrorKind = ErrorKind::TooLarge;
        let _: ErrorKind = ErrorKind::Busy;
        let _: ErrorKind = ErrorKind::Storage;
        let _: ErrorKind = ErrorKind::Ended;
        match value {
            ErrorKind::Config => {}
            ErrorKind::BadInput => {}
            ErrorKind::BrokenOff => {}
            ErrorKind::Forbidden => {}
            ErrorKind::TooLarge => {}
            ErrorKind::Busy => {}
            ErrorKind::Storage => {}
            ErrorKind::Ended => {}
            _ => {}
        }
    }
    pub fn traits(
        value: ErrorKind,
    ) -> impl Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod event {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::Event;
    use tutur_channels::Media;

    pub fn variants(value: Event) {
        let _: fn(String) -> Event = Event::TextDelta;
        let _: Event = Event::TextEnd;
        let _: Event = Event::MessageEnd;
        let _: fn(String) -> Event = Event::ReasoningDelta;
        let _: fn(String) -> Event = Event::ToolStart;
        let _: fn(String) -> Event = Event::ToolSummary;
        let _: fn(Media) -> Event = Event::Media;
        let _: fn(String) -> Event = Event::Error;
        match value {
            Event::TextDelta(_) => {}
            Event::TextEnd => {}
            Event::MessageEnd => {}
            Event::ReasoningDelta(_) => {}
            Event::ToolStart(_) => {}
            Event::ToolSummary(_) => {}
            Event::Media(_) => {}
            Event::Error(_) => {}
            _ => {}
        }
    }
    pub fn traits(
        value: Event,
    ) -> impl Clone
    + Debug
    + Eq
    + From<String>
    + PartialEq
    + RefUnwindSafe
    + Send
    + Sync
    + Unpin
    + UnwindSafe
    + for<'any> From<&'any str> {
        value
    }
}

pub mod format {
    use std::fmt::{Debug, Display};
    use std::hash::Hash;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::str::FromStr;
    use tutur::{Format, UnknownFormat};

    pub fn variants(value: Format) {
        let _: Format = Format::Text;
        let _: Format = Format::Events;
        let _: Format = Format::OpenAi;
        let _: Format = Format::OpenAiResponses;
        let _: Format = Format::Anthropic;
        let _: Format = Format::Ollama;
        match value {
            Format::Text => {}
            Format::Events => {}
            Format::OpenAi => {}
            Format::OpenAiResponses => {}
            Format::Anthropic => {}
            Format::Ollama => {}
            _ => {}
        }
    }
    const _: &[Format] = Format::ALL;
    pub const fn as_str(this: Format) -> &'static str {
        Format::as_str(this)
    }
    pub fn traits(
        value: Format,
    ) -> impl Clone
    + Copy
    + Debug
    + Default
    + Display
    + Eq
    + FromStr<Err = UnknownFormat>
    + Hash
    + PartialEq
    + RefUnwindSafe
    + Send
    + Sync
    + Unpin
    + UnwindSafe {
        value
    }
}

pub mod media {

    const _: fn(tutur::Media) -> tutur_channels::Media = |same| same;
}

pub mod media_paths {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::path::PathBuf;
    use tutur::MediaPaths;

    pub fn variants(value: MediaPaths) {
        let _: MediaPaths = MediaPaths::Refused;
        let _: MediaPaths = MediaPaths::Any;
        let _: fn(Vec<PathBuf>) -> MediaPaths = MediaPaths::Under;
        match value {
            MediaPaths::Refused => {}
            MediaPaths::Any => {}
            MediaPaths::Under(_) => {}
            _ => {}
        }
    }
    pub fn traits(
        value: MediaPaths,
    ) -> impl Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod overrides {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::{ConfigError, Overrides};

    const _: fn(&str) -> Result<Overrides, ConfigError> = Overrides::from_json5;
    pub fn traits(value: Overrides) -> impl Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod receipt {
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use std::fmt::{Debug, Display};
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::{Receipt, Status};
    use tutur_channels::MessageId;

    const _: fn(&Receipt) -> &str = Receipt::id;
    const _: fn(&Receipt) -> Status = Receipt::status;
    const _: fn(&Receipt) -> Option<&str> = Receipt::reason;
    pub fn messages(this: &Receipt) -> impl ExactSizeIterator<Item = &MessageId> + Send {
        Receipt::messages(this)
    }
    const _: fn(&Receipt) -> u32 = Receipt::uncertain;
    const _: fn(&Receipt) -> Option<&str> = Receipt::error;
    pub fn traits(
        value: Receipt,
    ) -> impl Clone
    + Debug
    + DeserializeOwned
    + Display
    + Eq
    + PartialEq
    + RefUnwindSafe
    + Send
    + Serialize
    + Sync
    + Unpin
    + UnwindSafe {
        value
    }
}

pub mod reply {
    use futures_util::Stream;
    use std::fmt::{Debug, Display};
    use tutur::{Decoder, Error, Event, Receipt, Reply, Ticket};

    const _: fn(&Reply) -> &str = Reply::id;
    const _: fn(&Reply) -> Ticket = Reply::ticket;
    const _: fn(&Reply) -> bool = Reply::is_repeat;
    pub fn push(this: &Reply, event: impl Into<Event>) -> Result<(), Error> {
        Reply::push(this, event)
    }
    const _: fn(&Reply, &str) -> Result<(), Error> = Reply::push_text;
    pub fn finish(this: Reply) -> impl Future<Output = Receipt> + Send + use<> {
        Reply::finish(this)
    }
    pub fn hand_over(this: Reply) -> impl Future<Output = Result<Ticket, Error>> + Send {
        Reply::hand_over(this)
    }
    pub async fn deliver<E: Into<Event>>(this: Reply, events: impl Stream<Item = E>) -> Receipt {
        Reply::deliver(this, events).await
    }
    pub fn deliver_is_send<E: Into<Event> + Send>(
        this: Reply,
        events: impl Stream<Item = E> + Send,
    ) -> impl Future<Output = Receipt> + Send {
        Reply::deliver(this, events)
    }
    pub async fn try_deliver<E: Into<Event>>(
        this: Reply,
        events: impl Stream<Item = Result<E, impl Display>>,
    ) -> Receipt {
        Reply::try_deliver(this, events).await
    }
    pub fn try_deliver_is_send<E: Into<Event> + Send>(
        this: Reply,
        events: impl Stream<Item = Result<E, impl Display>> + Send,
    ) -> impl Future<Output = Receipt> + Send {
        Reply::try_deliver(this, events)
    }
    pub async fn decode<B: AsRef<[u8]>>(
        this: &Reply,
        decoder: Decoder,
        bytes: impl Stream<Item = Result<B, impl Display>>,
    ) -> Result<(), Error> {
        Reply::decode(this, decoder, bytes).await
    }
    pub fn decode_is_send<B: AsRef<[u8]> + Send>(
        this: &Reply,
        decoder: Decoder,
        bytes: impl Stream<Item = Result<B, impl Display>> + Send,
    ) -> impl Future<Output = Result<(), Error>> + Send {
        Reply::decode(this, decoder, bytes)
    }
    pub fn traits(value: Reply) -> impl Debug + Send + Sync + Unpin {
        value
    }
}

pub mod reply_options {
    use std::fmt::Debug;
    use tutur::{Overrides, ReplyOptions};

    pub fn with_id(this: ReplyOptions, id: impl Into<String>) -> ReplyOptions {
        ReplyOptions::with_id(this, id)
    }
    const _: fn(ReplyOptions, Overrides) -> ReplyOptions = ReplyOptions::with_overrides;
    pub fn traits(value: ReplyOptions) -> impl Clone + Debug + Default + Send + Sync + Unpin {
        value
    }
}

pub mod status {
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use std::fmt::{Debug, Display};
    use std::hash::Hash;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::Status;

    pub fn variants(value: Status) {
        let _: Status = Status::Pending;
        let _: Status = Status::Cancelled;
        let _: Status = Status::Failed;
        let _: Status = Status::Partial;
        let _: Status = Status::Interrupted;
        let _: Status = Status::Silent;
        let _: Status = Status::Delivered;
        match value {
            Status::Pending => {}
            Status::Cancelled => {}
            Status::Failed => {}
            Status::Partial => {}
            Status::Interrupted => {}
            Status::Silent => {}
            Status::Delivered => {}
            _ => {}
        }
    }
    const _: fn(Status) -> bool = Status::is_success;
    pub fn traits(
        value: Status,
    ) -> impl Clone
    + Copy
    + Debug
    + DeserializeOwned
    + Display
    + Eq
    + Hash
    + PartialEq
    + RefUnwindSafe
    + Send
    + Serialize
    + Sync
    + Unpin
    + UnwindSafe {
        value
    }
}

pub mod target {
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::Target;
    use tutur_channels::Address;

    pub fn new(channel: impl Into<String>, chat: impl Into<String>) -> Target {
        Target::new(channel, chat)
    }
    pub fn at(channel: impl Into<String>, address: Address) -> Target {
        Target::at(channel, address)
    }
    pub fn with_account(this: Target, account: impl Into<String>) -> Target {
        Target::with_account(this, account)
    }
    pub fn with_thread(this: Target, thread: impl Into<String>) -> Target {
        Target::with_thread(this, thread)
    }
    pub fn with_reply_to(this: Target, message: impl Into<String>) -> Target {
        Target::with_reply_to(this, message)
    }
    pub fn with_sender(this: Target, sender: impl Into<String>) -> Target {
        Target::with_sender(this, sender)
    }
    pub fn with_team(this: Target, team: impl Into<String>) -> Target {
        Target::with_team(this, team)
    }
    const _: fn(&Target) -> &str = Target::channel;
    const _: fn(&Target) -> Option<&str> = Target::account;
    const _: fn(&Target) -> &Address = Target::address;
    pub fn traits(
        value: Target,
    ) -> impl Clone + Debug + DeserializeOwned + Eq + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe
    {
        value
    }
}

pub mod ticket {
    use std::fmt::Debug;
    use tutur::{Receipt, Ticket};

    const _: fn(&Ticket) -> &str = Ticket::id;
    const _: fn(&Ticket) = Ticket::cancel;
    pub fn receipt(this: &Ticket) -> impl Future<Output = Receipt> + Send {
        Ticket::receipt(this)
    }
    pub fn traits(value: Ticket) -> impl Clone + Debug + Send + Sync + Unpin {
        value
    }
}

pub mod tutur {
    use std::fmt::Debug;
    use std::time::Duration;
    use tutur::{Agent, Builder, Config, Error, Receipt, Reply, ReplyOptions, Target, Ticket, Tutur};

    const _: fn(Config) -> Result<Tutur, Error> = Tutur::start;
    const _: fn(Config) -> Builder = Tutur::builder;
    const _: fn(&Tutur, &str) -> Result<Agent, Error> = Tutur::agent;
    pub fn open(this: &Tutur, target: Target) -> impl Future<Output = Result<Reply, Error>> + Send {
        Tutur::open(this, target)
    }
    pub fn open_with(
        this: &Tutur,
        target: Target,
        options: ReplyOptions,
    ) -> impl Future<Output = Result<Reply, Error>> + Send {
        Tutur::open_with(this, target, options)
    }
    const _: fn(&Tutur, &str) -> Option<Ticket> = Tutur::ticket;
    pub fn receipt(this: &Tutur, id: &str) -> impl Future<Output = Result<Option<Receipt>, Error>> + Send {
        Tutur::receipt(this, id)
    }
    const _: fn(&Tutur, Config) -> Result<(), Error> = Tutur::reload;
    pub fn shutdown(this: &Tutur, grace: Duration) -> impl Future<Output = ()> + Send {
        Tutur::shutdown(this, grace)
    }
    const _: fn(&Tutur) -> usize = Tutur::open_replies;
    const _: fn(&Tutur) -> usize = Tutur::buffered_bytes;
    pub fn traits(value: Tutur) -> impl Clone + Debug + Send + Sync + Unpin {
        value
    }
}

pub mod unknown_format {
    use std::fmt::{Debug, Display};
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur::UnknownFormat;

    pub fn traits(
        value: UnknownFormat,
    ) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error
    {
        value
    }
}
