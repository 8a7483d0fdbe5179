//! Channels and accounts.

use super::{Importer, remove};
use crate::{
    Validated,
    error::{KeyPath, Step},
    keys::Level,
    tree,
};
use serde_json::Value;
use tutur_channels::{Platform, platforms};

const LINKED_PHONE: &str =
    "in OpenClaw this is a linked phone; Tutur uses the Cloud API, with a business number of its own";
const WEBHOOK_MOVES: &str = "Tutur takes this platform's webhook on its own port, so set the platform's endpoint to";
const SENDER_PREFIXES: [&str; 3] = ["tg", "user", "uuid"];

fn platform(id: &str) -> Option<&'static Platform> {
    platforms().iter().find(|platform| platform.id() == id)
}

impl Importer {
    pub(super) fn channels(&mut self) {
        let channels = KeyPath::of("channels");
        for id in self.keys_at(&channels) {
            let at = channels.key(&id);
            match platform(&id) {
                Some(platform) if self.is_enabled(&at) => self.channel(platform, &at),
                None if id != "defaults" => self.leave_out(&at, "Tutur has no such channel"),
                _ => {}
            }
        }
    }

    fn is_enabled(&mut self, at: &KeyPath) -> bool {
        let enabled = self.take(&at.key("enabled")).is_none_or(|enabled| enabled != false);
        if !enabled {
            self.leave_out(at, "it is not enabled");
        }
        enabled
    }

    fn channel(&mut self, platform: &Platform, at: &KeyPath) {
        if platform.id() == "whatsapp" {
            self.differs(at, LINKED_PHONE);
        } else if platform.profile().webhooks {
            self.differs(at, &format!("{WEBHOOK_MOVES} /v1/webhooks/{}/default", platform.id()));
        }
        self.put(at, serde_json::json!({}), at);
        let closed = self.account(platform, Level::Channel, at, false);
        for name in self.keys_at(&at.key("accounts")) {
            let at = at.key("accounts").key(&name);
            if self.is_enabled(&at) {
                self.account(platform, Level::Account, &at, closed);
            }
        }
    }

    /// Moves what a channel and an account have in common, and tells whether direct messages are turned off there.
    fn account(&mut self, platform: &Platform, level: Level, at: &KeyPath, channel_closed: bool) -> bool {
        if platform.id() == "signal" {
            self.signal_daemon(level, at);
        }
        for key in platform.credentials() {
            let at = at.key(key.name());
            self.secret(&at, &at);
            self.take(&at);
        }
        self.settings(level, at, at);
        let policy = self.peek(&at.key("dmPolicy")).as_str().or(self.peek(&at.join("dm.policy")).as_str());
        let closed = policy.map_or(channel_closed, |policy| policy == "disabled");
        for from in [at.join("dm.allowFrom"), at.key("allowFrom")] {
            match self.take(&from) {
                Some(_) if closed => self.leave_out(&from, "direct messages are disabled, so it lets nobody in there"),
                Some(senders) => self.allow_from(platform, senders, &from, &at.key("allowFrom")),
                None => {}
            }
        }
        if closed && level == Level::Account {
            self.put(&at.key("allowFrom"), Value::Array(Vec::new()), at);
        }
        closed
    }

    fn allow_from(&mut self, platform: &Platform, mut senders: Value, from: &KeyPath, to: &KeyPath) {
        if tree::strings(&senders).any(|sender| sender == "*") {
            self.differs(from, "here `*` also lets anyone address the bot in a group");
        }
        for sender in senders.as_array_mut().into_iter().flatten() {
            if let Some((prefix, id)) = sender.as_str().and_then(|sender| sender.split_once(':'))
                && (prefix == platform.id() || SENDER_PREFIXES.contains(&prefix))
            {
                *sender = id.into();
            }
        }
        self.put(to, senders, from);
    }

    /// OpenClaw may start signal-cli itself, and then knows it by host and port.
    fn signal_daemon(&mut self, level: Level, at: &KeyPath) {
        let transport = at.key("transport");
        if self.peek(&transport.key("kind")) == "container" {
            return self.leave_out(&transport, "Tutur speaks to signal-cli's own HTTP daemon, not the REST container");
        }
        self.take(&transport.key("kind"));
        let to = at.key("httpUrl");
        if let Some(url) = self.take(&transport.key("url")) {
            return self.put(&to, url, &transport.key("url"));
        }
        let [host, port] =
            ["httpHost", "httpPort"].map(|name| self.take(&transport.key(name)).or(self.take(&at.key(name))));
        if self.peek(&to).is_null() && (level == Level::Channel || host.is_some() || port.is_some()) {
            let host = host.as_ref().and_then(Value::as_str).unwrap_or("127.0.0.1");
            let port = port.map_or("8080".into(), |port| port.to_string().replace('"', ""));
            self.put(&to, format!("http://{host}:{port}").into(), at);
            self.differs(at, "Tutur does not start signal-cli; run `signal-cli daemon --http` at `httpUrl`");
        }
    }

    /// Removes the credentials of the channel or account at `at`, if that is what it is and it has any.
    pub(super) fn drop_credentials(&mut self, at: &KeyPath) -> bool {
        let ([Step::Key(section), Step::Key(id)] | [Step::Key(section), Step::Key(id), _, _]) = &at.0[..] else {
            return false;
        };
        let keys = platform(id).filter(|_| section == "channels").map_or(&[][..], Platform::credentials);
        keys.iter().filter(|key| remove(&mut self.ours, &at.key(key.name()))).count() > 0
    }

    /// OpenClaw falls back on the environment and on token files; with a config file, Tutur does neither.
    pub(super) fn note_missing_credentials(&mut self, config: &Validated) {
        let written = config.channels.iter().filter(|channel| self.ours["channels"].get(&channel.id).is_some());
        let without = written.filter(|channel| channel.accounts.is_empty()).map(|channel| channel.lacks(None, true));
        let notes: Vec<String> = without.chain(config.warnings()).collect();
        self.differences.extend(notes);
    }
}
