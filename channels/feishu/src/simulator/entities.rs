//! CardKit: card entities, which a message points to and which can stream.

use super::{REQUEST_BYTES, aim, cards, ok, refused, within};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use tutur_channel_core::CallKind::{Edit, Send, StreamAppend, StreamStart, StreamStop};
use tutur_simulator::server::*;
use tutur_simulator::{Condition, Message};

const NO_ENTITY: &str = "200740 The card entity does not exist";
const BAD_PARAMETER: &str = "10002 Your request contains an invalid request parameter";

#[derive(Clone, Default)]
struct Entities {
    by_id: HashMap<String, Entity>,
    /// The id of each message's entity.
    of_message: HashMap<String, String>,
}

#[derive(Clone, Default)]
struct Entity {
    /// What it showed when it was made, with the size of that.
    first: (Message, usize),
    streams: bool,
    text_id: String,
    /// The id that its latest send was to give.
    message: String,
    sequence: u64,
    uuids: HashSet<String>,
}

pub(super) fn route(method: &str, path: &[&str], request: &Received, world: &mut World) -> Route {
    if world.feed.conditions.contains(&Condition::MayNotStream) {
        return refused("99991672 Access denied. One of the following scopes is required: [cardkit:card:write].");
    }
    match (method, path) {
        ("POST", []) => create(request, world),
        (_, [id, rest @ ..]) => match world.state::<Entities>().by_id.get(*id).cloned() {
            // Nobody sees a change to an entity that no message points to.
            Some(entity) if !world.parents.contains_key(&entity.message) => Route::Reply(ok(json!({}))),
            Some(entity) => change(id, &entity, (method, rest), request, world),
            None => refused(NO_ENTITY),
        },
        _ => Route::Refuse(Refusal::NoSuchMethod),
    }
}

fn create(request: &Received, world: &mut World) -> Route {
    let (card, mut shown) = (within(&request.params["data"]), Action::new(Send, ""));
    cards::show(&mut shown, &card, request, world);
    match shown.broken_rule() {
        _ if request.params["type"] != "card_json" => return refused(BAD_PARAMETER),
        Some(Refusal::TooLong) => return refused("200860 Card content exceeds limit."),
        Some(_) => return refused("200220 Failed to generate card content"),
        None => {}
    }
    let entity = Entity {
        first: (shown.message, shown.size),
        streams: card["config"]["streaming_mode"] == true,
        text_id: text(&card["body"]["elements"][0]["element_id"]).to_owned(),
        ..Entity::default()
    };
    let id = (7_355_372_766_134_150_000 + world.number()).to_string();
    world.state::<Entities>().by_id.insert(id.clone(), entity);
    Route::Reply(ok(json!({ "card_id": id })))
}

/// Makes a send show this entity, which only one message may point to.
pub(super) fn send(action: &mut Action, id: &Value, world: &mut World) {
    let message = world.message_id();
    let entity = world.state::<Entities>().by_id.get(text(id)).cloned();
    let Some(entity) = entity.filter(|entity| !world.parents.contains_key(&entity.message)) else {
        return action.require(false, Refusal::Markup("ErrCode: 200780; the card is missing or was sent".to_owned()));
    };
    let entities = world.state::<Entities>();
    entities.of_message.insert(message.clone(), text(id).to_owned());
    entities.by_id.insert(text(id).to_owned(), Entity { message: message.clone(), ..entity.clone() });
    let (mut shown, size) = entity.first;
    (shown.id, shown.thread, shown.quote) = (message, action.message.thread.take(), action.message.quote.take());
    (action.message, action.size, action.kind) = (shown, size, if entity.streams { StreamStart } else { Send });
}

/// Whether this message was sent as a pointer to an entity.
pub(super) fn is_pointed_to_by(message: &str, world: &mut World) -> bool {
    entity_of(message, world).is_some()
}

fn entity_of<'a>(message: &str, world: &'a mut World) -> Option<&'a mut Entity> {
    let Entities { by_id, of_message } = world.state();
    by_id.get_mut(of_message.get(message)?)
}

fn change(id: &str, entity: &Entity, route: (&str, &[&str]), request: &Received, world: &mut World) -> Route {
    let (params, mut action) = (&request.params, aim(Edit, &entity.message, world));
    match route {
        ("PUT", []) => {
            action.require(params["card"]["type"] == "card_json", Refusal::Invalid(BAD_PARAMETER));
            cards::show(&mut action, &within(&params["card"]["data"]), request, world);
        }
        ("PUT", ["elements", element, "content"]) => {
            action.kind = StreamAppend;
            action.require(*element == entity.text_id, Refusal::Invalid("300313 Failed to update element properties"));
            action.require(!text(&params["content"]).is_empty(), Refusal::Invalid(BAD_PARAMETER));
            action.require(request.body.len() <= REQUEST_BYTES, Refusal::TooLong);
            cards::show_markdown(&mut action, text(&params["content"]));
        }
        ("PATCH", ["settings"]) if within(&params["settings"])["config"]["streaming_mode"] == false => {
            action.kind = StreamStop;
            if let Ok(shown) = world.chat(&action.chat).find(&entity.message) {
                action.message = shown.clone();
            }
        }
        _ => return Route::Refuse(Refusal::NoSuchMethod),
    }
    let sequence = params["sequence"].as_u64().filter(|it| (1..=i32::MAX as u64).contains(it));
    action.require(sequence.is_some() && text(&params["uuid"]).len() <= 64, Refusal::Invalid(BAD_PARAMETER));
    action.require(sequence > Some(entity.sequence), Refusal::OutOfOrder);
    action.sequence = sequence.or(Some(0));
    if let (Some(uuid), Some(entity)) = (params["uuid"].as_str(), world.state::<Entities>().by_id.get_mut(id)) {
        action.require(entity.uuids.insert(uuid.to_owned()), Refusal::Invalid("200770 UUID conflict"));
    }
    Route::Act(action.into())
}

/// Notes the number of a change that was taken.
pub(super) fn note_change(action: &Action, world: &mut World) {
    if let (Some(sequence), Some(entity)) = (action.sequence, entity_of(&action.message.id, world)) {
        entity.sequence = sequence;
    }
}
