//! A channel of one's own: a pager that shows 60 characters. It makes one call and classifies the answer, and Tutur
//! does the cutting, waiting and retrying.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;
use tutur::channels::{Ack, Channel, Failure, FailureKind, Outcome, Outgoing, Profile, async_trait};
use tutur::{Config, Error, Target, Tutur};

#[derive(Default)]
struct Pager {
    calls: AtomicU32,
}

#[async_trait]
impl Channel for Pager {
    fn profile(&self) -> Profile {
        let mut profile = Profile::default();
        profile.text_limit = 60;
        profile
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        let ward = message.address.chat();
        if ward != "ward-3" {
            return Err(Failure::new(FailureKind::Permanent("chat_not_found"), format!("{ward} has no pager")));
        }
        // A real channel would call its platform here. This one is busy at the second call.
        let call = self.calls.fetch_add(1, Ordering::Relaxed) + 1;
        if call == 2 {
            println!("call {call}: busy");
            return Err(Failure::new(FailureKind::ChatLimited(Some(Duration::from_millis(300))), "the pager is busy"));
        }
        println!("call {call}: {}", message.content.text());
        Ok(Ack::message(call.to_string()))
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    // Its settings layer like a built-in channel's.
    let config = Config::from_json5("{ channels: { pager: { silentToken: 'NO_PAGE' } } }")?;
    let tutur = Tutur::builder(config).channel("pager", Pager::default()).start()?;

    for (ward, text) in [
        ("ward-3", "Bed four is free from noon, once it has been cleaned. Dr. Okafor will see bed nine at two."),
        ("ward-3", "NO_PAGE"),
        ("ward-9", "Is anyone there?"),
    ] {
        let reply = tutur.open(Target::new("pager", ward)).await?;
        reply.push(text)?;
        println!("{ward}: {}", reply.finish().await);
    }
    Ok(())
}
