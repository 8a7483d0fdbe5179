//! signal-cli's stream of events.

use crate::{Signal, wire};
use sse_core::{SseDecoder, SseEvent};
use std::{convert::Infallible, time::Duration};
use tutur_channel_core::{Address, Failure, FailureKind, Inbox, Incoming, http::Method};
use tutur_transport::json;

/// The daemon writes a comment every 15 s.
const SILENCE: Duration = Duration::from_secs(60);
/// A mention stands in the text as this character.
const PLACEHOLDER: char = '\u{FFFC}';

impl Signal {
    pub(crate) async fn check(&self) -> Result<String, Failure> {
        let answer = self.api.call(self.api.request(Method::GET, "api/v1/check")).await?;
        if !answer.is_success() {
            return Err(self.api.by_status(&answer, ""));
        }
        // Any call that needs the account tells whether the daemon has it.
        match self.call(self.request("listGroups", None, json::Empty {})).await {
            Err(failure) if *failure.kind() == FailureKind::Permanent("unauthorized") => Err(failure),
            _ => Ok(self.account.clone().unwrap_or_else(|| "signal-cli".to_owned())),
        }
    }

    pub(crate) async fn read_events(&self, inbox: &dyn Inbox) -> Result<Infallible, Failure> {
        let request = self.api.request(Method::GET, "api/v1/events");
        let request = self.account.iter().fold(request, |request, account| request.query("account", account));
        let mut chunks = self.api.stream(request).await?;
        let mut decoder = SseDecoder::new();
        while let Some(mut chunk) = self.api.next_chunk(&mut chunks, SILENCE).await? {
            while let Some(event) = decoder.next(&mut chunk) {
                let Ok(SseEvent::Message(event)) = event else { continue };
                if let Some(message) = json::parse(event.data.as_bytes()).and_then(|event| self.message(&event)) {
                    inbox.deliver(message).await;
                }
            }
        }
        Err(self.api.disconnected(""))
    }

    fn message(&self, event: &wire::Event) -> Option<Incoming> {
        let own = event.account.as_ref().or(self.account.as_ref());
        let is_bot = |ids: [&Option<String>; 2]| own.is_some() && ids.into_iter().any(|id| id.as_ref() == own);
        let wire::Envelope { source_number: number, source_uuid: uuid, data_message } = &event.envelope;
        let data = data_message.as_ref()?;
        let sender = number.as_ref().or(uuid.as_ref()).filter(|_| !is_bot([number, uuid]))?;
        let mut names_bot = data.quote.as_ref().is_some_and(|quote| is_bot([&quote.author_number, &quote.author_uuid]));
        let (mut text, mut offset) = (String::new(), 0);
        for character in data.message.as_ref()?.chars() {
            match data.mentions.iter().find(|mention| character == PLACEHOLDER && mention.start == offset) {
                Some(mention) if is_bot([&mention.number, &mention.uuid]) => names_bot = true,
                Some(mention) => text.extend(["@", mention.name.as_deref().unwrap_or("someone")]),
                None => text.push(character),
            }
            offset += character.len_utf16();
        }
        let (timestamp, group) = (data.timestamp.to_string(), data.group_info.as_ref().map(|group| &group.group_id));
        let address = Address::new(group.unwrap_or(sender)).with_reply_to(&timestamp);
        let incoming =
            Incoming::new(timestamp, address, sender, &text).with_username(uuid.as_deref()).unless_empty()?;
        Some(if group.is_some() { incoming.in_group(names_bot) } else { incoming })
    }
}
