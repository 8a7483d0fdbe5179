//! Streaming cards. Such a card is an entity that a message only points to, so it is changed by its own id.

use crate::calls::Place;
use crate::memory::{Entity, Known};
use crate::wire::{CardRef, CardSource, Change};
use crate::{Feishu, card, wire};
use std::time::UNIX_EPOCH;
use tutur_channel_core::{Ack, Failure, FailureKind, MessageId, Outcome, StreamPart, http::Method};
use tutur_transport::{classify, json::Empty, segment};

impl Feishu {
    pub(crate) async fn start_card(&self, part: StreamPart<'_>) -> Outcome {
        let source = CardSource::CardJson(card::streaming(part.markdown));
        let made = self.fetch(self.request(Method::POST, "cardkit/v1/cards").json(source)).await;
        let CardRef { card_id } = made.map_err(classify::preparation).map_err(classify::optional)?;
        let content = wire::as_text(&CardSource::Card(CardRef { card_id: card_id.clone() }));
        let place = Place { address: part.address, quote: part.quote, key: part.key };
        let id = self.post(place, "interactive", content).await?;
        // A repeat may be answered with the first attempt's message, which points to another entity.
        if !part.is_repeat {
            self.messages.note(&id, Known::Entity(Entity { id: card_id, sequence: 0 }));
        }
        Ok(Ack::message(id))
    }

    pub(crate) async fn grow_card(&self, id: &MessageId, part: StreamPart<'_>) -> Outcome {
        let Some(mut entity) = self.entity_of(id).await? else {
            self.messages.note(id.as_str(), Known::OutOfReach);
            return Err(self.out_of_reach());
        };
        self.change_card(id, &mut entity, Change::Content(part.markdown.to_owned())).await?;
        if part.is_last {
            self.change_card(id, &mut entity, Change::Settings(card::finished(part.markdown))).await?;
        }
        Ok(Ack::done())
    }

    /// Every change has the card's whole state, so a repeat under a new number does no harm.
    pub(crate) async fn change_card(&self, id: &MessageId, entity: &mut Entity, change: Change) -> Result<(), Failure> {
        entity.sequence += 1;
        self.messages.note(id.as_str(), Known::Entity(entity.clone()));
        let (method, rest) = match change {
            Change::Content(_) => (Method::PUT, format!("/elements/{}/content", card::TEXT_ID)),
            Change::Settings(_) => (Method::PATCH, "/settings".to_owned()),
            Change::Card(_) => (Method::PUT, String::new()),
        };
        let request = self.request(method, &format!("cardkit/v1/cards/{}{rest}", segment(&entity.id)));
        let uuid = format!("{}-{}", entity.id, entity.sequence);
        self.call::<Empty>(request.json(wire::CardChange { change, sequence: entity.sequence, uuid })).await.map(drop)
    }

    /// The entity that one of the bot's messages points to. Feishu is asked about a message that an earlier process sent.
    pub(crate) async fn entity_of(&self, id: &MessageId) -> Result<Option<Entity>, Failure> {
        match self.messages.get(id.as_str()) {
            Some(Known::Entity(entity)) => return Ok(Some(entity)),
            Some(Known::OutOfReach) => return Err(self.out_of_reach()),
            Some(_) => return Ok(None),
            None => {}
        }
        let body = wire::MessageRef { message_id: id.to_string() };
        match self.fetch(self.request(Method::POST, "cardkit/v1/cards/id_convert").json(body)).await {
            Ok(CardRef { card_id }) => Ok(Some(Entity { id: card_id, sequence: above_earlier_sequences() })),
            Err(failure) if failure.kind().is_retryable() => Err(classify::preparation(failure)),
            // An app without the scope for entities has made none.
            Err(failure) if *failure.kind() == FailureKind::Permanent("forbidden") => {
                self.messages.note(id.as_str(), Known::Inline);
                Ok(None)
            }
            Err(_) => Ok(None),
        }
    }

    fn out_of_reach(&self) -> Failure {
        self.api.failure(FailureKind::MessageGone, "the card of this stream could not be found", "")
    }
}

/// A number above any that an earlier process gave a card, whether it counted from 0 or from this.
///
/// A card takes ten changes a second for 14 days, so the clock in tenths of a second keeps ahead. It has 31 bits.
fn above_earlier_sequences() -> u32 {
    let tenths = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() / 100;
    20_000_000 + (tenths % 2_000_000_000) as u32
}
