//! The shape of a whole config file.

use super::{
    keys::{self, Level},
    shape::{Field, Object, Shape},
    words::{BackendApi, Word},
};
use std::sync::LazyLock;
use tutur_channels::{CredentialKey, Platform, platforms};

/// The built-in channel that prints replies.
pub const TERMINAL: &str = "terminal";

/// With the built-in platforms.
pub(super) fn root() -> &'static Object {
    static ROOT: LazyLock<Object> = LazyLock::new(|| with(platforms()));
    &ROOT
}

pub(super) fn with(platforms: &[Platform]) -> Object {
    let fields = vec![
        Field::new("$schema", Shape::Text, "Where an editor finds this schema."),
        Field::new("agents", agents(), "Settings for every agent, and for each one."),
        Field::new("channels", channels(platforms), "Accounts and settings, by channel."),
        Field::new("bindings", Shape::list(binding()), "Which agent answers each account's incoming messages."),
        Field::new("gateway", gateway(), "The HTTP API, the outbox and the limits."),
    ];
    Object { fields, ..Object::default() }
}

fn agents() -> Shape {
    let own = [
        Field::new("id", Shape::Id, "The name by which replies and bindings choose this agent.").required(),
        Field::new("backend", backend(), "The model or program that answers incoming messages."),
    ];
    let agent = Shape::object(own.into_iter().chain(keys::fields(Level::Agent)));
    Shape::object([
        Field::new("defaults", Shape::object(keys::fields(Level::Defaults)), "The weakest layer of settings."),
        Field::new("list", Shape::list(agent), "The agents; their settings beat a channel's and an account's."),
    ])
}

fn backend() -> Shape {
    let fields = [
        Field::new("api", Shape::Word(BackendApi::WORDS), "The protocol it speaks.").required(),
        Field::new("url", Shape::Url, "The full address of its endpoint; all but acp need one."),
        Field::new("model", Shape::Id, "The model to ask for."),
        Field::new("apiKey", Shape::Id, "The key, sent in the header that the protocol uses."),
        Field::new("system", Shape::Text, "The system prompt."),
        Field::new("maxTokens", Shape::at_least(1), "The longest answer."),
        Field::new("headers", Shape::map(Shape::Id), "More HTTP headers, by name."),
        Field::new("extraBody", Shape::map(Shape::Any), "More fields for the request's JSON body."),
        Field::new(
            "attachments",
            Shape::Switch,
            "Whether users' files are passed on; by default to ag-ui, ai-sdk and acp.",
        ),
    ];
    Shape::object(fields.into_iter().chain(super::program::fields()))
}

fn channels(platforms: &[Platform]) -> Shape {
    let known = platforms.iter().map(|platform| (platform.id(), platform.credentials()));
    let fields = known.chain([(TERMINAL, &[][..])]).map(|(id, credentials)| {
        Field::new(id, channel(credentials), "Its settings; credentials written here make the account `default`.")
    });
    // Any other id may be an embedder's own channel, which is known only later.
    Shape::Object(Object { fields: fields.collect(), others: Some(Box::new(channel(&[]))), or_off: false })
}

fn channel(credentials: &[CredentialKey]) -> Shape {
    let fields = |level| {
        let allow_from = Field::new("allowFrom", Shape::list(Shape::Id), "The senders the bot answers; * is anyone.");
        credentials.iter().map(credential).chain([allow_from]).chain(keys::fields(level))
    };
    let accounts = Shape::map(Shape::object(fields(Level::Account)));
    Shape::object(fields(Level::Channel).chain([Field::new("accounts", accounts, "More accounts, by name.")]))
}

fn credential(key: &CredentialKey) -> Field {
    if key.is_address() {
        Field::new(key.name(), Shape::Url, "Where calls go. An account inherits its channel's.")
    } else if key.is_inherited() {
        Field::new(key.name(), Shape::Id, "A setting of the platform. An account inherits its channel's.")
    } else {
        Field::new(key.name(), Shape::Id, "A credential of one account; no other inherits it.")
    }
}

fn binding() -> Shape {
    let target = Shape::object([
        Field::new("channel", Shape::Id, "The channel's id.").required(),
        Field::new("accountId", Shape::Id, "One account; without it, or with *, all of the channel's."),
    ]);
    Shape::object([
        Field::new("agentId", Shape::Id, "An agent in agents.list that has a backend.").required(),
        Field::new("match", target, "The accounts it answers for.").required(),
    ])
}

fn gateway() -> Shape {
    let bytes = || Shape::Number { min: 1, max: 1 << 48 };
    let limits = Shape::object([
        Field::new("replyBytes", bytes(), "The most text in one reply."),
        Field::new("mediaBytes", bytes(), "The largest attachment."),
        Field::new("openReplies", Shape::at_least(1), "The most replies open at once."),
        Field::new("bufferedBytes", bytes(), "The most bytes waiting, over all replies."),
        Field::new("idleMs", Shape::at_least(1), "How long a reply's producer may be silent."),
        Field::new("expiryMs", Shape::at_least(1), "How long delivery of a reply is tried."),
        Field::new("askMs", Shape::at_least(1), "How long a question stays open."),
        Field::new("programs", Shape::at_least(1), "The most acp agents running at once; each conversation has one."),
        Field::new("programIdleMs", Shape::at_least(1), "How long an acp agent is kept running after its turn."),
    ]);
    Shape::object([
        Field::new("listen", Shape::Listen, "The address and port of the HTTP API."),
        Field::new("token", Shape::Id, "The API's bearer token; required unless listening on loopback."),
        Field::new("stateDir", Shape::Id, "The outbox's folder, relative to this file."),
        Field::new("database", Shape::Database, "A PostgreSQL URL. Gateways with the same one act as one."),
        Field::new("mediaRoots", Shape::list(Shape::Id), "The folders whose files HTTP callers may attach."),
        Field::new("limits", limits, "What is refused as too much."),
    ])
}
