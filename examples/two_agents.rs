//! Two agents with different pacing, embedded in a plain tokio program. Both get the same answer at the same speed.

use futures_util::{Stream, StreamExt, stream};
use std::time::{Duration, Instant};
use tutur::channels::{Ack, Channel, Outcome, Outgoing, async_trait};
use tutur::{Config, Error, Target, Tutur};

const CONFIG: &str = r#"{
  agents: {
    defaults: { blockStreamingChunk: { minChars: 1, maxChars: 200 }, blockStreamingCoalesce: "off" },
    list: [
      // One message, as soon as the model has finished.
      { id: "brisk", blockStreaming: false },
      // A message for each paragraph, with a pause as if to type it.
      { id: "chatty", blockStreaming: true, humanDelay: { mode: "custom", minMs: 800, maxMs: 1200 } },
    ],
  },
}"#;

/// Stands in for a model.
fn answer() -> impl Stream<Item = &'static str> {
    let words = "Good news!\n\nYour parcel left this morning.\n\nIt should arrive on Friday.".split_inclusive(' ');
    stream::iter(words).then(|word| async move {
        tokio::time::sleep(Duration::from_millis(50)).await;
        word
    })
}

/// Stands in for a platform. With `channels.telegram.botToken` in the config, a target could name `telegram`.
struct Console(Instant);

#[async_trait]
impl Channel for Console {
    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        println!("{:.1}s {}: {:?}", self.0.elapsed().as_secs_f32(), message.address.chat(), message.content.text());
        Ok(Ack::message(message.key))
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let tutur = Tutur::builder(Config::from_json5(CONFIG)?).channel("console", Console(Instant::now())).start()?;

    let brisk = tutur.agent("brisk")?.open(Target::new("console", "brisk")).await?;
    let chatty = tutur.agent("chatty")?.open(Target::new("console", "chatty")).await?;
    let (brisk, chatty) = tokio::join!(brisk.deliver(answer()), chatty.deliver(answer()));
    println!("receipts: brisk {brisk}, chatty {chatty}");

    tutur.shutdown(Duration::from_secs(5)).await;
    Ok(())
}
