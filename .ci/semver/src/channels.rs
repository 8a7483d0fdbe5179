//! The released API of `tutur_channels`, as `generate.py` wrote it.

pub mod account {
    use actix::ArbiterHandle;
    use std::sync::Arc;
    use tutur_channels::{Account, AccountStats, Budget, Channel, Profile};

    const _: fn(Arc<dyn Channel>) -> Account = Account::start;
    const _: fn(&ArbiterHandle, Arc<dyn Channel>) -> Account = Account::start_in;
    const _: fn(&Account, Vec<Budget>) = Account::set_budgets;
    const _: fn(&Account) -> &Arc<dyn Channel> = Account::channel;
    const _: fn(&Account) -> &Profile = Account::profile;
    pub fn stats(this: &Account) -> impl Future<Output = AccountStats> + Send {
        Account::stats(this)
    }
    pub fn traits(value: Account) -> impl Clone + Send + Sync + Unpin {
        value
    }
}

pub mod account_stats {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::AccountStats;

    pub fn fields(value: AccountStats) {
        let _: u64 = value.calls;
        let _: u64 = value.rate_limited;
        let _: usize = value.waiting;
        let _: usize = value.chats;
    }
    pub fn traits(
        value: AccountStats,
    ) -> impl Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod ack {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::time::Duration;
    use tutur_channels::{Ack, MessageId};

    const _: fn() -> Ack = Ack::done;
    pub fn message(id: impl Into<String>) -> Ack {
        Ack::message(id)
    }
    const _: fn(Ack, Duration) -> Ack = Ack::with_cooldown;
    const _: fn(&Ack) -> Option<&MessageId> = Ack::id;
    const _: fn(&Ack) -> Option<Duration> = Ack::cooldown;
    pub fn traits(
        value: Ack,
    ) -> impl Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod address {
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use std::fmt::Debug;
    use std::hash::Hash;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::{Address, MessageId};

    pub fn new(chat: impl Into<String>) -> Address {
        Address::new(chat)
    }
    pub fn with_thread(this: Address, thread: impl Into<String>) -> Address {
        Address::with_thread(this, thread)
    }
    pub fn with_reply_to(this: Address, message: impl Into<String>) -> Address {
        Address::with_reply_to(this, message)
    }
    pub fn with_sender(this: Address, sender: impl Into<String>) -> Address {
        Address::with_sender(this, sender)
    }
    pub fn with_team(this: Address, team: impl Into<String>) -> Address {
        Address::with_team(this, team)
    }
    const _: fn(&Address) -> &str = Address::chat;
    const _: fn(&Address) -> Option<&str> = Address::thread;
    const _: fn(&Address) -> Option<&MessageId> = Address::reply_to;
    const _: fn(&Address) -> Option<&str> = Address::sender;
    const _: fn(&Address) -> Option<&str> = Address::team;
    pub fn traits(
        value: Address,
    ) -> impl Clone
    + Debug
    + DeserializeOwned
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

pub mod async_trait {

    use tutur_channels::async_trait;
}

pub mod budget {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::time::Duration;
    use tutur_channels::{Budget, CallKind, Scope};

    pub const fn window(scope: Scope, calls: u32, per: Duration) -> Budget {
        Budget::window(scope, calls, per)
    }
    pub const fn bucket(scope: Scope, calls: u32, per: Duration) -> Budget {
        Budget::bucket(scope, calls, per)
    }
    const _: fn(Budget, &[CallKind]) -> Budget = Budget::only;
    const _: fn(&Budget) -> Scope = Budget::scope;
    const _: fn(&Budget) -> u32 = Budget::calls;
    const _: fn(&Budget) -> Duration = Budget::per;
    const _: fn(&Budget, CallKind) -> bool = Budget::counts;
    pub fn traits(
        value: Budget,
    ) -> impl Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod call_kind {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::CallKind;

    pub fn variants(value: CallKind) {
        let _: CallKind = CallKind::Send;
        let _: CallKind = CallKind::Edit;
        let _: CallKind = CallKind::Delete;
        let _: CallKind = CallKind::Typing;
        let _: CallKind = CallKind::Draft;
        let _: CallKind = CallKind::StreamStart;
        let _: CallKind = CallKind::StreamAppend;
        let _: CallKind = CallKind::StreamStop;
        match value {
            CallKind::Send => {}
            CallKind::Edit => {}
            CallKind::Delete => {}
            CallKind::Typing => {}
            CallKind::Draft => {}
            CallKind::StreamStart => {}
            CallKind::StreamAppend => {}
            CallKind::StreamStop => {}
            _ => {}
        }
    }
    pub fn traits(
        value: CallKind,
    ) -> impl Clone + Copy + Debug + Eq + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe
    {
        value
    }
}

pub mod channel {
    use tutur_channels::{
        Address, Channel, Failure, Inbox, Incoming, MediaSource, MessageId, Outcome, Outgoing, Profile,
    };

    pub fn profile(this: &dyn Channel) -> Profile {
        Channel::profile(this)
    }
    pub fn is_group(this: &dyn Channel, chat: &str) -> bool {
        Channel::is_group(this, chat)
    }
    pub async fn send(this: &dyn Channel, message: Outgoing<'_>) -> Outcome {
        Channel::send(this, message).await
    }
    pub async fn send_media(this: &dyn Channel, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        Channel::send_media(this, media, message).await
    }
    pub async fn edit(this: &dyn Channel, id: &MessageId, message: Outgoing<'_>) -> Outcome {
        Channel::edit(this, id, message).await
    }
    pub async fn delete(this: &dyn Channel, address: &Address, id: &MessageId) -> Outcome {
        Channel::delete(this, address, id).await
    }
    pub async fn typing(this: &dyn Channel, address: &Address, on: bool) -> Outcome {
        Channel::typing(this, address, on).await
    }
    pub async fn draft(this: &dyn Channel, message: Outgoing<'_>) -> Outcome {
        Channel::draft(this, message).await
    }
    pub async fn start_stream(this: &dyn Channel, address: &Address, markdown: &str) -> Outcome {
        Channel::start_stream(this, address, markdown).await
    }
    pub async fn append_stream(this: &dyn Channel, address: &Address, id: &MessageId, markdown: &str) -> Outcome {
        Channel::append_stream(this, address, id, markdown).await
    }
    pub async fn stop_stream(this: &dyn Channel, address: &Address, id: &MessageId, markdown: &str) -> Outcome {
        Channel::stop_stream(this, address, id, markdown).await
    }
    pub async fn verify(this: &dyn Channel) -> Result<String, Failure> {
        Channel::verify(this).await
    }
    pub async fn listen(this: &dyn Channel, inbox: &dyn Inbox) -> Failure {
        Channel::listen(this, inbox).await
    }
    pub fn webhook_challenge(this: &dyn Channel, query: &str) -> Result<String, Failure> {
        Channel::webhook_challenge(this, query)
    }
    pub fn webhook(this: &dyn Channel, signature: Option<&str>, body: &[u8]) -> Result<Vec<Incoming>, Failure> {
        Channel::webhook(this, signature, body)
    }
    pub fn supertraits(value: impl Channel) -> impl Send + Sync + 'static {
        value
    }
    pub struct OnlyRequired;
    #[tutur_channels::async_trait]
    impl Channel for OnlyRequired {
        async fn send(&self, message: Outgoing<'_>) -> Outcome {
            unimplemented!()
        }
    }
    pub struct EveryMethod;
    #[tutur_channels::async_trait]
    impl Channel for EveryMethod {
        fn profile(&self) -> Profile {
            unimplemented!()
        }
        fn is_group(&self, chat: &str) -> bool {
            unimplemented!()
        }
        async fn send(&self, message: Outgoing<'_>) -> Outcome {
            unimplemented!()
        }
        async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
            unimplemented!()
        }
        async fn edit(&self, id: &MessageId, message: Outgoing<'_>) -> Outcome {
            unimplemented!()
        }
        async fn delete(&self, address: &Address, id: &MessageId) -> Outcome {
            unimplemented!()
        }
        async fn typing(&self, address: &Address, on: bool) -> Outcome {
            unimplemented!()
        }
        async fn draft(&self, message: Outgoing<'_>) -> Outcome {
            unimplemented!()
        }
        async fn start_stream(&self, address: &Address, markdown: &str) -> Outcome {
            unimplemented!()
        }
        async fn append_stream(&self, address: &Address, id: &MessageId, markdown: &str) -> Outcome {
            unimplemented!()
        }
        async fn stop_stream(&self, address: &Address, id: &MessageId, markdown: &str) -> Outcome {
            unimplemented!()
        }
        async fn verify(&self) -> Result<String, Failure> {
            unimplemented!()
        }
        async fn listen(&self, inbox: &dyn Inbox) -> Failure {
            unimplemented!()
        }
        fn webhook_challenge(&self, query: &str) -> Result<String, Failure> {
            unimplemented!()
        }
        fn webhook(&self, signature: Option<&str>, body: &[u8]) -> Result<Vec<Incoming>, Failure> {
            unimplemented!()
        }
    }
}

pub mod checkpoint {
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::Checkpoint;

    const _: fn(&Checkpoint) -> usize = Checkpoint::text_taken;
    const _: fn(&Checkpoint) -> usize = Checkpoint::parcels_taken;
    const _: fn(&Checkpoint) -> u32 = Checkpoint::pieces_confirmed;
    const _: fn(&Checkpoint) -> bool = Checkpoint::has_begun;
    pub fn traits(
        value: Checkpoint,
    ) -> impl Clone
    + Debug
    + Default
    + DeserializeOwned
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

pub mod courier {
    use actix::{Actor, Context, Handler, Recipient};
    use std::sync::Arc;
    use tutur_channels::{
        Account, Address, Checkpoint, Courier, DeliveryOptions, FrameShown, Halt, Journal, Parcel, Report,
    };
    use tutur_chunker::{Confirmation, Envelope};

    const _: fn(&Account, Address, DeliveryOptions) -> Courier = Courier::new;
    const _: fn(Courier, Recipient<Confirmation>) -> Courier = Courier::confirm_to;
    const _: fn(Courier, Recipient<FrameShown>) -> Courier = Courier::show_to;
    const _: fn(Courier, Arc<dyn Journal>, Checkpoint) -> Courier = Courier::with_journal;
    pub fn report(this: &mut Courier) -> impl Future<Output = Report> + Send + use<> {
        Courier::report(this)
    }
    pub fn traits(
        value: Courier,
    ) -> impl Actor<Context = Context<Courier>> + Handler<Envelope<Parcel>, Result = ()> + Handler<Halt, Result = ()> + Unpin
    {
        value
    }
}

pub mod credential_key {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::CredentialKey;

    const _: fn(&CredentialKey) -> &'static str = CredentialKey::name;
    const _: fn(&CredentialKey) -> &'static str = CredentialKey::env_var;
    const _: fn(&CredentialKey) -> bool = CredentialKey::is_required;
    const _: fn(&CredentialKey) -> bool = CredentialKey::is_secret;
    pub fn traits(
        value: CredentialKey,
    ) -> impl Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod credentials {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::Credentials;

    const _: fn() -> Credentials = Credentials::new;
    pub fn insert(this: &mut Credentials, name: impl Into<String>, value: impl Into<String>) {
        Credentials::insert(this, name, value)
    }
    pub fn traits_1(
        value: Credentials,
    ) -> impl Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
    pub fn traits_2<N: Into<String>, V: Into<String>>(value: Credentials) -> impl FromIterator<(N, V)> {
        value
    }
}

pub mod delivery_options {
    use std::fmt::Debug;
    use std::time::Duration;
    use tutur_channels::{DeliveryOptions, Fitter, OnUncertain, Profile, ReplyToMode};

    pub fn fields(value: DeliveryOptions) {
        let _: Fitter = value.fitter;
        let _: ReplyToMode = value.reply_to;
        let _: bool = value.link_preview;
        let _: bool = value.native_streaming;
        let _: OnUncertain = value.on_uncertain;
        let _: Duration = value.retry_for;
        let _: Duration = value.expiry;
        let _: Option<u64> = value.seed;
    }
    const _: fn(&Profile) -> DeliveryOptions = DeliveryOptions::new;
    pub fn traits(value: DeliveryOptions) -> impl Clone + Debug + Send + Sync + Unpin {
        value
    }
}

pub mod dialect {
    use tutur_channels::{Dialect, RenderOptions, Rendered};

    pub fn render(this: &dyn Dialect, markdown: &str, options: RenderOptions) -> Rendered {
        Dialect::render(this, markdown, options)
    }
    pub fn supertraits(value: impl Dialect) -> impl Send + Sync {
        value
    }
    pub struct OnlyRequired<'a>(pub &'a str);
    impl Dialect for OnlyRequired<'_> {
        fn render(&self, markdown: &str, options: RenderOptions) -> Rendered {
            unimplemented!()
        }
    }
}

pub mod failure {
    use std::fmt::{Debug, Display};
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::{Failure, FailureKind};

    pub fn new(kind: FailureKind, message: impl Into<String>) -> Failure {
        Failure::new(kind, message)
    }
    const _: fn(&Failure) -> &FailureKind = Failure::kind;
    pub fn traits(
        value: Failure,
    ) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error
    {
        value
    }
}

pub mod failure_kind {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::time::Duration;
    use tutur_channels::FailureKind;

    pub fn variants(value: FailureKind) {
        let _: fn(Option<Duration>) -> FailureKind = FailureKind::ChatLimited;
        let _: fn(Option<Duration>) -> FailureKind = FailureKind::AccountLimited;
        let _: FailureKind = FailureKind::Transient;
        let _: FailureKind = FailureKind::Uncertain;
        let _: FailureKind = FailureKind::Markup;
        let _: FailureKind = FailureKind::TooLong;
        let _: FailureKind = FailureKind::Empty;
        let _: FailureKind = FailureKind::QuoteMissing;
        let _: FailureKind = FailureKind::MessageGone;
        let _: fn(String) -> FailureKind = FailureKind::Moved;
        let _: FailureKind = FailureKind::Unsupported;
        let _: FailureKind = FailureKind::Media;
        let _: FailureKind = FailureKind::Stopped;
        let _: fn(&'static str) -> FailureKind = FailureKind::Permanent;
        match value {
            FailureKind::ChatLimited(_) => {}
            FailureKind::AccountLimited(_) => {}
            FailureKind::Transient => {}
            FailureKind::Uncertain => {}
            FailureKind::Markup => {}
            FailureKind::TooLong => {}
            FailureKind::Empty => {}
            FailureKind::QuoteMissing => {}
            FailureKind::MessageGone => {}
            FailureKind::Moved(_) => {}
            FailureKind::Unsupported => {}
            FailureKind::Media => {}
            FailureKind::Stopped => {}
            FailureKind::Permanent(_) => {}
            _ => {}
        }
    }
    pub fn traits(
        value: FailureKind,
    ) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod fitter {
    use std::fmt::Debug;
    use tutur_channels::{Dialect, Fitter, Rendered, TableStyle};
    use tutur_chunker::Packer;

    const _: fn(&'static dyn Dialect, usize) -> Fitter = Fitter::new;
    const _: fn(Fitter, Option<usize>) -> Fitter = Fitter::with_max_lines;
    const _: fn(Fitter, TableStyle) -> Fitter = Fitter::with_tables;
    const _: fn(Fitter, usize) -> Fitter = Fitter::with_limit;
    const _: fn(Fitter) -> Fitter = Fitter::plain;
    const _: fn(&Fitter) -> usize = Fitter::limit;
    const _: fn(&Fitter, &str) -> Rendered = Fitter::render;
    const _: fn(&Fitter, &str) -> bool = Fitter::fits;
    const _: fn(&Fitter, &str) -> Option<Rendered> = Fitter::render_fitting;
    const _: fn(&Fitter) -> Packer = Fitter::packer;
    const _: fn(&Fitter, &str) -> Vec<(String, Rendered)> = Fitter::cut;
    pub fn traits(value: Fitter) -> impl Clone + Debug + Send + Sync + Unpin {
        value
    }
}

pub mod frame {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::Frame;

    const _: fn(&str) -> Frame = Frame::answer;
    pub fn placeholder(markdown: impl Into<String>) -> Frame {
        Frame::placeholder(markdown)
    }
    pub fn status(markdown: impl Into<String>) -> Frame {
        Frame::status(markdown)
    }
    const _: fn(&Frame) -> &str = Frame::markdown;
    pub fn traits(
        value: Frame,
    ) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod frame_shown {
    use actix::Message;
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::FrameShown;

    pub fn traits_1(value: FrameShown) -> impl Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
    pub fn traits_2(value: FrameShown) -> impl Message<Result = ()> {
        value
    }
}

pub mod halt {
    use actix::Message;
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::{Halt, Problem};

    pub fn variants(value: Halt) {
        let _: Halt = Halt::Cancelled;
        let _: fn(Problem) -> Halt = Halt::Failed;
        let _: Halt = Halt::Suspended;
        match value {
            Halt::Cancelled => {}
            Halt::Failed(_) => {}
            Halt::Suspended => {}
            _ => {}
        }
    }
    pub fn traits_1(
        value: Halt,
    ) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
    pub fn traits_2(value: Halt) -> impl Message<Result = ()> {
        value
    }
}

pub mod inbox {
    use tutur_channels::{Inbox, Incoming};

    pub async fn deliver(this: &dyn Inbox, message: Incoming) {
        Inbox::deliver(this, message).await
    }
    pub async fn cursor(this: &dyn Inbox) -> Option<String> {
        Inbox::cursor(this).await
    }
    pub async fn save_cursor(this: &dyn Inbox, cursor: &str) {
        Inbox::save_cursor(this, cursor).await
    }
    pub fn allows(this: &dyn Inbox, sender: &str) -> bool {
        Inbox::allows(this, sender)
    }
    pub fn supertraits(value: impl Inbox) -> impl Send + Sync {
        value
    }
    pub struct OnlyRequired<'a>(pub &'a str);
    #[tutur_channels::async_trait]
    impl Inbox for OnlyRequired<'_> {
        async fn deliver(&self, message: Incoming) {
            unimplemented!()
        }
    }
    pub struct EveryMethod<'a>(pub &'a str);
    #[tutur_channels::async_trait]
    impl Inbox for EveryMethod<'_> {
        async fn deliver(&self, message: Incoming) {
            unimplemented!()
        }
        async fn cursor(&self) -> Option<String> {
            unimplemented!()
        }
        async fn save_cursor(&self, cursor: &str) {
            unimplemented!()
        }
        fn allows(&self, sender: &str) -> bool {
            unimplemented!()
        }
    }
}

pub mod incoming {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::{Address, Incoming};

    pub fn new(id: impl Into<String>, address: Address, sender: impl Into<String>, text: &str) -> Incoming {
        Incoming::new(id, address, sender, text)
    }
    const _: fn(Incoming, bool) -> Incoming = Incoming::in_group;
    const _: fn(Incoming, Option<&str>) -> Incoming = Incoming::with_username;
    const _: fn(&Incoming) -> &str = Incoming::id;
    const _: fn(&Incoming) -> &Address = Incoming::address;
    const _: fn(&Incoming) -> &str = Incoming::sender;
    const _: fn(&Incoming) -> Option<&str> = Incoming::username;
    const _: fn(&Incoming) -> &str = Incoming::text;
    const _: fn(&Incoming) -> bool = Incoming::is_group;
    const _: fn(&Incoming) -> bool = Incoming::is_addressed;
    pub fn traits(
        value: Incoming,
    ) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod journal {
    use tutur_channels::{Checkpoint, Journal, Problem};

    pub fn record(this: &dyn Journal, checkpoint: &Checkpoint) {
        Journal::record(this, checkpoint)
    }
    pub async fn sync(this: &dyn Journal) -> Result<(), Problem> {
        Journal::sync(this).await
    }
    pub fn supertraits(value: impl Journal) -> impl Send + Sync {
        value
    }
    pub struct OnlyRequired<'a>(pub &'a str);
    #[tutur_channels::async_trait]
    impl Journal for OnlyRequired<'_> {
        fn record(&self, checkpoint: &Checkpoint) {
            unimplemented!()
        }
        async fn sync(&self) -> Result<(), Problem> {
            unimplemented!()
        }
    }
}

pub mod media {
    use bytes::Bytes;
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::{Media, MediaSource};

    pub fn url(url: impl Into<String>) -> Media {
        Media::url(url)
    }
    pub fn file(name: impl Into<String>, data: impl Into<Bytes>) -> Media {
        Media::file(name, data)
    }
    pub fn with_caption(this: Media, caption: impl Into<String>) -> Media {
        Media::with_caption(this, caption)
    }
    const _: fn(&Media) -> &MediaSource = Media::source;
    const _: fn(&Media) -> Option<&str> = Media::caption;
    pub fn traits(
        value: Media,
    ) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod media_source {
    use bytes::Bytes;
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::MediaSource;

    pub fn variants(value: MediaSource) {
        let _: fn(String) -> MediaSource = MediaSource::Url;
        let _: fn(String, Bytes) -> MediaSource = |name, data| MediaSource::File { name, data };
        match value {
            MediaSource::Url(_) => {}
            MediaSource::File { name, data } => {}
            _ => {}
        }
    }
    const _: fn(&MediaSource) -> &'static str = MediaSource::mime_type;
    pub fn traits(
        value: MediaSource,
    ) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod message_id {
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use std::fmt::{Debug, Display};
    use std::hash::Hash;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::MessageId;

    pub fn new(id: impl Into<String>) -> MessageId {
        MessageId::new(id)
    }
    const _: fn(&MessageId) -> &str = MessageId::as_str;
    pub fn traits(
        value: MessageId,
    ) -> impl Clone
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

pub mod native_streaming {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::time::Duration;
    use tutur_channels::NativeStreaming;

    pub fn variants(value: NativeStreaming) {
        let _: fn(Duration) -> NativeStreaming = NativeStreaming::Draft;
        let _: NativeStreaming = NativeStreaming::Append;
        match value {
            NativeStreaming::Draft(_) => {}
            NativeStreaming::Append => {}
            _ => {}
        }
    }
    pub fn traits(
        value: NativeStreaming,
    ) -> impl Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod on_uncertain {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::OnUncertain;

    pub fn variants(value: OnUncertain) {
        let _: OnUncertain = OnUncertain::Resend;
        let _: OnUncertain = OnUncertain::Skip;
        match value {
            OnUncertain::Resend => {}
            OnUncertain::Skip => {}
            _ => {}
        }
    }
    pub fn traits(
        value: OnUncertain,
    ) -> impl Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod outcome {
    use tutur_channels::{Ack, Failure, Outcome};

    const _: fn(Outcome) -> Result<Ack, Failure> = |same| same;
}

pub mod outgoing {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::{Address, MessageId, Outgoing, Rendered};

    pub fn fields<'a>(value: Outgoing<'a>) {
        let _: &'a Address = value.address;
        let _: &'a Rendered = value.content;
        let _: Option<&'a MessageId> = value.quote;
        let _: bool = value.link_preview;
        let _: &'a str = value.key;
    }
    pub fn new<'a>(address: &'a Address, content: &'a Rendered, key: &'a str) -> Outgoing<'a> {
        Outgoing::new(address, content, key)
    }
    pub fn traits<'a>(
        value: Outgoing<'a>,
    ) -> impl Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod parcel {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::{Frame, Media, Parcel};

    pub fn variants(value: Parcel) {
        let _: Parcel = Parcel::Break;
        let _: fn(String) -> Parcel = Parcel::Note;
        let _: fn(Media) -> Parcel = Parcel::Media;
        let _: fn(Frame) -> Parcel = Parcel::Frame;
        let _: Parcel = Parcel::Replace;
        match value {
            Parcel::Break => {}
            Parcel::Note(_) => {}
            Parcel::Media(_) => {}
            Parcel::Frame(_) => {}
            Parcel::Replace => {}
            _ => {}
        }
    }
    pub fn traits(value: Parcel) -> impl Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod platform {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::sync::Arc;
    use tutur_channels::{Channel, CredentialKey, Credentials, Failure, Platform, Profile, Transport};

    const _: fn(&Platform) -> &'static str = Platform::id;
    const _: fn(&Platform) -> Profile = Platform::profile;
    const _: fn(&Platform) -> &'static [CredentialKey] = Platform::credentials;
    const _: fn(&Platform, &Credentials, Transport) -> Result<Arc<dyn Channel>, Failure> = Platform::connect;
    pub fn traits(value: Platform) -> impl Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod platforms {
    use tutur_channels::{Platform, platforms};

    const _: fn() -> &'static [Platform] = platforms;
}

pub mod problem {
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::Problem;

    pub fn new(reason: impl Into<String>, message: impl Into<String>) -> Problem {
        Problem::new(reason, message)
    }
    const _: fn(&Problem) -> &str = Problem::reason;
    const _: fn(&Problem) -> &str = Problem::message;
    pub fn traits(
        value: Problem,
    ) -> impl Clone + Debug + DeserializeOwned + Eq + PartialEq + RefUnwindSafe + Send + Serialize + Sync + Unpin + UnwindSafe
    {
        value
    }
}

pub mod profile {
    use std::fmt::Debug;
    use std::time::Duration;
    use tutur_channels::{Budget, Dialect, NativeStreaming, Profile, TableStyle};

    pub fn fields(value: Profile) {
        let _: &'static dyn Dialect = value.dialect;
        let _: usize = value.text_limit;
        let _: usize = value.chunk_limit;
        let _: usize = value.caption_limit;
        let _: Option<usize> = value.max_lines;
        let _: TableStyle = value.tables;
        let _: Option<usize> = value.coalesce_min;
        let _: bool = value.edits;
        let _: bool = value.streams_by_default;
        let _: bool = value.link_previews;
        let _: Option<NativeStreaming> = value.native;
        let _: Option<Duration> = value.typing;
        let _: bool = value.typing_needs_stop;
        let _: Duration = value.idempotent_for;
        let _: Vec<Budget> = value.budgets;
    }
    pub fn traits(value: Profile) -> impl Clone + Debug + Default + Send + Sync + Unpin {
        value
    }
}

pub mod receive {
    use tutur_channels::{Channel, Failure, Inbox, receive};

    pub fn call(channel: &dyn Channel, inbox: &dyn Inbox) -> impl Future<Output = Failure> + Send {
        receive(channel, inbox)
    }
}

pub mod rendered {
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::Rendered;

    pub fn new(text: impl Into<String>, size: usize) -> Rendered {
        Rendered::new(text, size)
    }
    const _: fn(&Rendered) -> &str = Rendered::text;
    const _: fn(&Rendered) -> usize = Rendered::size;
    const _: fn(&Rendered) -> bool = Rendered::is_plain;
    pub fn traits(
        value: Rendered,
    ) -> impl Clone
    + Debug
    + Default
    + DeserializeOwned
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

pub mod render_options {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::{RenderOptions, TableStyle};

    pub fn fields(value: RenderOptions) {
        let _: TableStyle = value.tables;
        let _: bool = value.plain;
    }
    pub fn traits(
        value: RenderOptions,
    ) -> impl Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod reply_to_mode {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::ReplyToMode;

    pub fn variants(value: ReplyToMode) {
        let _: ReplyToMode = ReplyToMode::First;
        let _: ReplyToMode = ReplyToMode::All;
        let _: ReplyToMode = ReplyToMode::Off;
        match value {
            ReplyToMode::First => {}
            ReplyToMode::All => {}
            ReplyToMode::Off => {}
            _ => {}
        }
    }
    pub fn traits(
        value: ReplyToMode,
    ) -> impl Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod report {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use std::time::Duration;
    use tutur_channels::{Checkpoint, Halt, MessageId, Problem, Report};

    pub fn fields(value: Report) {
        let _: Vec<MessageId> = value.messages;
        let _: bool = value.shown;
        let _: u32 = value.uncertain;
        let _: Option<Problem> = value.loss;
        let _: Option<Halt> = value.halt;
        let _: Option<Duration> = value.first_visible;
    }
    const _: fn(Checkpoint, Option<Halt>) -> Report = Report::at;
    pub fn traits(
        value: Report,
    ) -> impl Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod scope {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::Scope;

    pub fn variants(value: Scope) {
        let _: Scope = Scope::Chat;
        let _: Scope = Scope::Group;
        let _: Scope = Scope::Account;
        match value {
            Scope::Chat => {}
            Scope::Group => {}
            Scope::Account => {}
            _ => {}
        }
    }
    pub fn traits(
        value: Scope,
    ) -> impl Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod table_style {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::TableStyle;

    pub fn variants(value: TableStyle) {
        let _: TableStyle = TableStyle::Code;
        let _: TableStyle = TableStyle::Bullets;
        let _: TableStyle = TableStyle::Off;
        match value {
            TableStyle::Code => {}
            TableStyle::Bullets => {}
            TableStyle::Off => {}
            _ => {}
        }
    }
    pub fn traits(
        value: TableStyle,
    ) -> impl Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod terminal {
    use std::fmt::Debug;
    use std::io::Write;
    use std::panic::{RefUnwindSafe, UnwindSafe};
    use tutur_channels::{Channel, Terminal};

    const _: fn() -> Terminal = Terminal::new;
    pub fn with_writer(writer: impl Write + Send + 'static) -> Terminal {
        Terminal::with_writer(writer)
    }
    pub fn traits(
        value: Terminal,
    ) -> impl Channel + Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {
        value
    }
}

pub mod transport {
    use std::fmt::Debug;
    use tutur_channels::Transport;

    const _: fn() -> Transport = Transport::http;
    pub fn traits(value: Transport) -> impl Clone + Debug + Send + Sync + Unpin {
        value
    }
}
