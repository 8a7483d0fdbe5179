//! Streaming cards. Such a card is an entity that a message only points to, so it is changed by its own id.

use crate::calls::Place;
use crate::memory::{Entity, Known};
use crate::wire::{CardRef, CardSource, Change};
use crate::{Feishu, card, wire};
use std::sync::{Arc, PoisonError};
use std::time::{Duration, UNIX_EPOCH};
use tutur_channel_core::{AccountNotes, Ack, Failure, FailureKind, MessageId, Outcome, StreamPart, http::Method};
use tutur_transport::{classify, json::Empty, segment};

const ENTITY_LIFE: Duration = Duration::from_secs(14 * 24 * 3600);
const KEY_LIFE: Duration = Duration::from_secs(3600);

impl Feishu {
    pub(crate) async fn start_card(&self, part: StreamPart<'_>) -> Outcome {
        let card_id = self.entity_to_send(part).await?;
        let content = wire::as_text(&CardSource::Card(CardRef { card_id: card_id.clone() }));
        let place = Place { address: part.address, quote: part.quote, key: part.key };
        let id = self.post(place, "interactive", content).await?;
        // The message shows, so the start has worked whether or not a later process can go on with it.
        if let Err(failure) = self.keep(&id, Entity { id: card_id, sequence: 0 }, ENTITY_LIFE).await {
            tracing::warn!("{failure}");
        }
        Ok(Ack::message(id))
    }

    /// A repeat may be answered with the first attempt's message, so it has to send the same entity.
    async fn entity_to_send(&self, part: StreamPart<'_>) -> Result<String, Failure> {
        let start = (!part.key.is_empty()).then(|| format!("start/{}", part.key));
        if let Some(start) = &start
            && let Some(entity) = self.entity_of(start).await?
        {
            return Ok(entity.id);
        }
        let source = CardSource::CardJson(card::streaming(part.markdown));
        let made = self.fetch(self.request(Method::POST, "cardkit/v1/cards").json(source)).await;
        let CardRef { card_id } = made.map_err(classify::preparation).map_err(classify::optional)?;
        if let Some(start) = &start {
            self.keep(start, Entity { id: card_id.clone(), sequence: 0 }, KEY_LIFE).await?;
        }
        Ok(card_id)
    }

    pub(crate) async fn grow_card(&self, id: &MessageId, part: StreamPart<'_>) -> Outcome {
        let Some(mut entity) = self.entity_of(id.as_str()).await? else {
            self.messages.set(id.to_string(), Known::OutOfReach);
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
        self.messages.set(id.to_string(), Known::Entity(entity.clone()));
        let (method, rest) = match change {
            Change::Content(_) => (Method::PUT, format!("/elements/{}/content", card::TEXT_ID)),
            Change::Settings(_) => (Method::PATCH, "/settings".to_owned()),
            Change::Card(_) => (Method::PUT, String::new()),
        };
        let request = self.request(method, &format!("cardkit/v1/cards/{}{rest}", segment(&entity.id)));
        let uuid = format!("{}-{}", entity.id, entity.sequence);
        self.call::<Empty>(request.json(wire::CardChange { change, sequence: entity.sequence, uuid })).await.map(drop)
    }

    /// The entity of the message or the start with this name. The notes have those of earlier processes.
    pub(crate) async fn entity_of(&self, name: &str) -> Result<Option<Entity>, Failure> {
        match (self.messages.get(name), self.notes()) {
            (Some(Known::Entity(entity)), _) => Ok(Some(entity)),
            (Some(Known::OutOfReach), _) => Err(self.out_of_reach()),
            (None, Some(notes)) => {
                Ok(notes.get(name).await?.map(|id| Entity { id, sequence: above_earlier_sequences() }))
            }
            _ => Ok(None),
        }
    }

    async fn keep(&self, name: &str, entity: Entity, life: Duration) -> Result<(), Failure> {
        self.messages.set(name.to_owned(), Known::Entity(entity.clone()));
        match self.notes() {
            Some(notes) => notes.set(name, &entity.id, Some(life)).await,
            None => Ok(()),
        }
    }

    fn notes(&self) -> Option<Arc<dyn AccountNotes>> {
        self.notes.read().unwrap_or_else(PoisonError::into_inner).clone()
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
