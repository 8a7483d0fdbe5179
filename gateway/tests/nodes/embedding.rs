//! Programs that embed Tutur, as nodes.

use crate::*;
use std::sync::Mutex;
use std::time::Duration;
use tutur::channels::{Address, Inbox, Incoming, async_trait};
use tutur::{Ask, Choice, Config, Status, Target, Tutur};

#[derive(Default)]
struct Rest(Mutex<Vec<String>>);

#[async_trait]
impl Inbox for &Rest {
    async fn deliver(&self, message: Incoming) {
        self.0.lock().unwrap().push(message.text().to_owned());
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_answer_that_comes_to_one_program_reaches_the_other() {
    let (database, (telegram, mut config), rest) = (Server::start(), platform("telegram").await, Rest::default());
    config["channels"]["telegram"]["receive"] = false.into();
    let start = || Tutur::builder(Config::from_json5(&config.to_string()).unwrap()).database(database.url()).start();
    let (owner, target) = (start().unwrap(), Target::new("telegram", CHAT));
    owner.open(target.clone()).await.unwrap().deliver(futures_util::stream::iter(["One."])).await;
    let other = start().unwrap();
    let inbox = other.inbox("telegram", None, &rest).unwrap();

    let reply = other.open(target.clone()).await.unwrap();
    reply
        .push(tutur::Event::Ask(Ask::new("q", "Pay?", vec![Choice::new("yes", "Pay"), Choice::new("no", "Wait")])))
        .unwrap();
    chat_shows(&telegram, &["One.", "Pay?"]).await;
    for (id, text) in [("1", "Hm"), ("2", "Pay")] {
        inbox.deliver(Incoming::new(id, Address::new(CHAT), telegram.user(), text)).await;
    }
    assert_eq!(reply.answer("q").await.choice(), Some("yes"));
    assert_eq!(*rest.0.lock().unwrap(), ["Hm"]);
    assert_eq!(owner.cancel(reply.id()).await.unwrap().unwrap().status(), Status::Cancelled);
    assert_eq!(reply.finish().await.status(), Status::Cancelled);

    owner.shutdown(Duration::ZERO).await;
    let receipt = other.open(target).await.unwrap().deliver(futures_util::stream::iter(["Two."])).await;
    assert_eq!(receipt.status(), Status::Delivered);
    other.shutdown(Duration::ZERO).await;
    assert_eq!(database.select("SELECT host FROM tutur_nodes").await, [""; 0]);
}
