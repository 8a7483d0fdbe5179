//! Mentions in a reply. The dialect writes one as `<at id="…">Name</at>`, and a call moves the id into an entity.

use crate::wire::{Account, Entity};

const START: &str = "<at id=\"";
const END: &str = "</at>";
const LONGEST_TOKEN: usize = 300;

/// If `text` starts with `<@id>` or `<@id|Name>` for one person: its markup, and its length.
pub(crate) fn token(text: &str) -> Option<(String, usize)> {
    let (inner, _) = text[..text.floor_char_boundary(LONGEST_TOKEN)].strip_prefix("<@")?.split_once('>')?;
    let (id, name) = inner.split_once('|').unwrap_or((inner, "user"));
    let is_teams_id = id.strip_prefix("29:").is_some_and(|rest| {
        !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    });
    let is_object_id = id.len() == 36 && id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    // The entity has to repeat the name as it is written, so it can hold nothing that needs an escape.
    let is_name = !name.trim().is_empty() && name.chars().all(|c| !c.is_ascii_punctuation() || "-.,'".contains(c));
    ((is_teams_id || is_object_id) && is_name).then(|| (format!("{START}{id}\">{name}{END}"), inner.len() + 3))
}

/// The text as Teams takes it, and an entity for each mention in it.
pub(crate) fn take(text: &str) -> (String, Vec<Entity<'_>>) {
    let mut parts = text.split(START);
    let (mut out, mut entities) = (parts.next().unwrap_or_default().to_owned(), Vec::new());
    for part in parts {
        let (id, rest) = part.split_once("\">").unwrap_or((part, ""));
        out.extend(["<at>", rest]);
        if let Some((name, _)) = rest.split_once(END) {
            let (text, mentioned) = (format!("<at>{name}{END}"), Account { id, name: Some(name) });
            entities.push(Entity::Mention { text, mentioned });
        }
    }
    (out, entities)
}
