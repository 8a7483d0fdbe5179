//! A view of one reply's blocks on their way between the stages.

use super::stages::Next;
use actix::{Actor, Context, Handler};
use std::sync::Arc;
use tutur_channels::Parcel;
use tutur_chunker::{Block, Confirmation, Envelope};

/// Called at the moment of each sighting.
pub type Tap = Arc<dyn Fn(Sighting) + Send + Sync>;

/// Where a block has been seen.
pub enum Sighting {
    /// The chunker or the packer has cut it.
    Cut(Block),
    /// It has reached the delay.
    Queued(Block),
    /// It has left the delay.
    Released(Block),
    /// The courier is done with it.
    Confirmed(Confirmation),
}

/// A stage that changes nothing.
pub(super) struct TapActor {
    pub(super) tap: Tap,
    pub(super) sighting: fn(Block) -> Sighting,
    pub(super) next: Next,
}

/// Passes the courier's confirmations to a tap.
pub(super) struct ConfirmationTap(pub(super) Tap);

impl Actor for TapActor {
    type Context = Context<Self>;
}

impl Actor for ConfirmationTap {
    type Context = Context<Self>;
}

impl Handler<Envelope<Parcel>> for TapActor {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<Parcel>, _: &mut Context<Self>) {
        if let Envelope::Block(block) = &envelope {
            (self.tap)((self.sighting)(block.clone()));
        }
        self.next.do_send(envelope);
    }
}

impl Handler<Confirmation> for ConfirmationTap {
    type Result = ();

    fn handle(&mut self, confirmation: Confirmation, _: &mut Context<Self>) {
        (self.0)(Sighting::Confirmed(confirmation));
    }
}
