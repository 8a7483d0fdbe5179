//! What the account remembers of recent messages, since neither events nor a message's id tell it.

/// What a message is.
#[derive(Clone)]
pub(crate) enum Known {
    /// Somebody else wrote it.
    Foreign,
    /// The bot's, with its content in the message itself.
    Inline,
    /// The bot's, with its content in a card entity, which has routes of its own.
    Entity(Entity),
    /// The same, but the entity could not be found.
    OutOfReach,
}

#[derive(Clone)]
pub(crate) struct Entity {
    pub(crate) id: String,
    /// The number of the latest change. The next must have a higher one.
    pub(crate) sequence: u32,
}
