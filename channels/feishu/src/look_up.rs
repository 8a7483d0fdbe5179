//! Fetches what an event only names: a file, an earlier message, a person.

use crate::events::{Found, Stored};
use crate::{Feishu, wire};
use tutur_channel_core::{Bytes, Failure, FailureKind, IncomingFile, Person, http::Method};
use tutur_transport::{classify, segment};

impl Feishu {
    pub(crate) async fn identity(&self) -> Result<wire::Bot, Failure> {
        self.call(self.request(Method::GET, "bot/v3/info")).await.map(|wire::BotInfo { bot }| bot)
    }

    pub(crate) async fn fetch_file(&self, file: &IncomingFile, limit: usize) -> Result<Bytes, Failure> {
        let [kind, message, key] = file.reference().split(' ').collect::<Vec<_>>()[..] else {
            return Err(self.api.failure(FailureKind::Permanent("refused"), "this is none of its files", ""));
        };
        let request = self.message_request(Method::GET, message, &format!("/resources/{}", segment(key)));
        let token = self.token().await?;
        let answer = self.api.download(request.query("type", kind).authorization(&token), &[], limit).await?;
        if answer.is_success() {
            return self.api.file_of(answer);
        }
        Err(match self.refusal(&answer, &token) {
            gone if *gone.kind() == FailureKind::MessageGone => gone.with_kind(FailureKind::Permanent("refused")),
            failure => classify::preparation(failure),
        })
    }

    pub(crate) async fn find_message(&self, id: &str) -> Result<Stored, Failure> {
        // Without this, a card reads as a notice that the app is too old to show it.
        let request = self.message_request(Method::GET, id, "").query("card_msg_content_type", "user_card_content");
        let found: Found = self.fetch(request.brief()).await.map_err(classify::preparation)?;
        let message = found.items.0.into_iter().find(|message| message.message_id == id && !message.deleted);
        message.ok_or_else(|| self.api.failure(FailureKind::MessageGone, "the message is gone", ""))
    }

    pub(crate) async fn find_person(&self, user: &str) -> Result<Person, Failure> {
        let request = self.request(Method::POST, "contact/v3/users/basic_batch").query("user_id_type", "open_id");
        let found: wire::Users = self.fetch(request.json(wire::UserIds { user_ids: [user] }).brief()).await?;
        let mut person = Person::default();
        person.display_name = found.users.0.into_iter().map(|user| user.name).find(|name| !name.trim().is_empty());
        Ok(person)
    }
}
