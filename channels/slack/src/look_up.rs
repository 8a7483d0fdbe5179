//! Fetches what Slack's events only name: a file, an earlier message, a person.

use crate::{Slack, wire};
use tutur_channel_core::{Bytes, Failure, FailureKind, IncomingFile, Person, Quote};
use tutur_transport::classify;

/// Where files are, and so where the token may go.
const FILE_HOSTS: &[&str] = &["files.slack.com", "files-origin.slack.com", "files.slack-gov.com"];

impl Slack {
    pub(crate) async fn fetch(&self, file: &IncomingFile, limit: usize) -> Result<Bytes, Failure> {
        if file.size() > Some(limit as u64) {
            return Err(self.api.too_large(limit));
        }
        let request = self.request("files.info").form(&[("file", file.reference())]);
        let wire::FileInfo { file } = self.call(request).await.map_err(classify::preparation)?;
        let url = file.url_private_download.or(file.url_private).unwrap_or_default();
        let request = self.api.file_request(&url, FILE_HOSTS)?.authorization(&self.bot);
        let answer = self.api.download(request, FILE_HOSTS, limit).await?;
        let is_page = answer.header("content-type").is_some_and(|it| it.starts_with("text/html"));
        let data = self.api.file_of(answer)?;
        if is_page && file.size != Some(data.len() as u64) {
            let advice = "a page came in place of the file; check that the app has the scope files:read";
            return Err(self.api.failure(FailureKind::Permanent("forbidden"), advice, ""));
        }
        Ok(data)
    }

    pub(crate) async fn find_message(&self, message: wire::MessageRef<'_>) -> Result<Quote, Failure> {
        // The range leaves out the rest of the thread, but for its first message, which is always given.
        let wire::MessageRef { channel, ts } = message;
        let fields = [("channel", channel), ("ts", ts), ("oldest", ts), ("latest", ts), ("inclusive", "true")];
        let request = self.request("conversations.replies").form(&fields).brief();
        let found: wire::Replies = self.call(request).await.map_err(classify::preparation)?;
        match found.messages.iter().find(|message| message.ts.as_deref() == Some(ts)) {
            None => Err(self.api.failure(FailureKind::MessageGone, "the message is gone", "")),
            // Nobody wrote the message that a chat with an agent starts with.
            Some(start) if start.subtype.as_deref() == Some("assistant_app_thread") => {
                Err(Failure::unsupported("quote the start of a chat with an agent"))
            }
            Some(message) => Ok(message.quote()),
        }
    }

    pub(crate) async fn find_person(&self, user: &str) -> Result<Person, Failure> {
        let request = self.request("users.info").form(&[("user", user), ("include_locale", "true")]).brief();
        let wire::UserInfo { user } = self.call(request).await?;
        let mut person = Person::default();
        let names = [user.profile.display_name, user.profile.real_name];
        person.display_name = names.into_iter().flatten().find(|name| !name.trim().is_empty());
        person.language = user.locale;
        Ok(person)
    }
}
