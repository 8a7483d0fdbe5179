//! signal-cli's stream of events.

use super::Signal;
use crate::adapters::IfText;
use crate::adapters::{items, seconds};
use crate::transport::id;
use crate::{Address, Failure, FailureKind, Inbox, Incoming};
use futures_util::TryStreamExt;
use http::Method;
use serde_json::{Value, json};
use sse_core::{SseDecoder, SseEvent};
use std::{convert::Infallible, time::Duration};

/// The daemon writes a comment every 15 s.
const SILENCE: Duration = seconds(60);
/// A mention stands in the text as this character.
const PLACEHOLDER: char = '\u{FFFC}';

impl Signal {
    pub(super) async fn check(&self) -> Result<String, Failure> {
        let answer = self.api.call(self.api.request(Method::GET, "api/v1/check")).await?;
        if !answer.is_success() {
            return Err(self.api.by_status(&answer, ""));
        }
        // Any call that needs the account tells whether the daemon has it.
        match self.call(self.request("listGroups", json!({}))).await {
            Err(failure) if *failure.kind() == FailureKind::Permanent("unauthorized") => Err(failure),
            _ => Ok(self.account.clone().unwrap_or_else(|| "signal-cli".to_owned())),
        }
    }

    pub(super) async fn read_events(&self, inbox: &dyn Inbox) -> Result<Infallible, Failure> {
        let request = self.api.request(Method::GET, "api/v1/events");
        let request = self.account.iter().fold(request, |request, account| request.query("account", account));
        let mut chunks = self.api.stream(request).await?;
        let mut decoder = SseDecoder::new();
        while let Some(mut chunk) = self.api.within(SILENCE, chunks.try_next()).await? {
            while let Some(event) = decoder.next(&mut chunk) {
                let Ok(SseEvent::Message(event)) = event else { continue };
                if let Some(message) = self.message(&serde_json::from_str(&event.data).unwrap_or_default()) {
                    inbox.deliver(message).await;
                }
            }
        }
        Err(self.api.disconnected(""))
    }

    fn message(&self, event: &Value) -> Option<Incoming> {
        let own = event["account"].as_str().or(self.account.as_deref());
        let is_bot = |ids: [&Value; 2]| own.is_some_and(|own| ids.into_iter().any(|id| id == own));
        let (envelope, data) = (&event["envelope"], &event["envelope"]["dataMessage"]);
        let (number, uuid) = (&envelope["sourceNumber"], &envelope["sourceUuid"]);
        let sender = number.as_str().or(uuid.as_str()).filter(|_| !is_bot([number, uuid]))?;
        let mut names_bot = is_bot([&data["quote"]["authorNumber"], &data["quote"]["authorUuid"]]);
        let (mut text, mut offset) = (String::new(), 0);
        for character in data["message"].as_str()?.chars() {
            let mut mentions = items(&data["mentions"]);
            match mentions.find(|mention| character == PLACEHOLDER && mention["start"] == offset) {
                Some(mention) if is_bot([&mention["number"], &mention["uuid"]]) => names_bot = true,
                Some(mention) => text.extend(["@", mention["name"].as_str().unwrap_or("someone")]),
                None => text.push(character),
            }
            offset += character.len_utf16();
        }
        let (timestamp, group) = (id(&data["timestamp"])?, data["groupInfo"]["groupId"].as_str());
        let address = Address::new(group.unwrap_or(sender)).with_reply_to(&timestamp);
        let incoming = Incoming::new(timestamp, address, sender, &text).with_username(uuid.as_str()).if_text()?;
        Some(if group.is_some() { incoming.in_group(names_bot) } else { incoming })
    }
}
