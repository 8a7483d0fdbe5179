//! Letters: what one node has for whichever owns an account. Their kinds and bodies are stored, so they stay readable.

use super::news::LOOK_EVERY;
use super::{Node, Tenure};
use crate::questions::Request;
use crate::shared_store::LEASE;
use crate::{Error, ErrorKind};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// A list of what a webhook has heard. It gets no answer.
pub(crate) const HEARD: &str = "heard";
/// A [`Request`].
const REQUEST: &str = "request";
/// Long enough for an owner that has died to be replaced.
pub(crate) const ANSWER_WITHIN: Duration = LEASE.saturating_mul(2);
const RETRY_AFTER: Duration = Duration::from_secs(1);

impl Node {
    pub(crate) async fn post(&self, account: String, kind: &'static str, body: &impl Serialize) -> Result<u64, Error> {
        let body = json!(body).to_string();
        let posted = self.call(move |store| async move { store.post_letter(&account, kind, &body).await });
        self.unless_away(posted).await.inspect(|_| self.look_soon.notify_one())
    }

    /// Has an account's owner carry out a request, and gives its answer.
    pub(crate) async fn ask_owner(&self, account: String, request: &Request) -> Result<Value, Error> {
        let number = self.post(account, REQUEST, request).await?;
        let answered = async {
            loop {
                sleep(LOOK_EVERY).await;
                if let Some(json) = self.call(move |store| async move { store.letter_answer(number).await }).await? {
                    return Ok(serde_json::from_str(&json).unwrap_or_default());
                }
            }
        };
        let late = |_| Err(Error::new(ErrorKind::Busy, "no node has answered for the account yet"));
        timeout(ANSWER_WITHIN, self.unless_away(answered)).await.unwrap_or_else(late)
    }

    pub(super) fn answer_requests(self: &Arc<Self>, tenure: &Tenure) {
        let (node, tenure) = (self.clone(), tenure.clone());
        tokio::spawn(async move {
            let carry_out = |request: Request| {
                let replies = node.replies();
                async move { Ok(Some(request.carry_out(&*replies?).await?.to_string())) }
            };
            node.read_letters(&tenure, REQUEST, carry_out).await;
        });
    }

    /// Handles an account's letters of one kind, in order, until the tenure ends. Each is tried until it is handled.
    pub(crate) async fn read_letters<T: DeserializeOwned, F: Future<Output = Result<Option<String>, Error>>>(
        &self,
        tenure: &Tenure,
        kind: &'static str,
        handle: impl Fn(T) -> F,
    ) {
        let (mut has_letters, account) = (tenure.letters().subscribe(), tenure.account().unwrap_or_default());
        let read_all = || async {
            loop {
                let account = account.to_owned();
                let next = self.call(move |store| async move { store.next_letter(&account, kind).await }).await?;
                let Some((number, body)) = next else { return Ok::<_, Error>(()) };
                // Not dropped halfway, or the next owner would handle it again.
                let Some(_hold) = tenure.period().hold() else { return Ok(()) };
                let handled = serde_json::from_str(&body).ok().map(&handle);
                let answer = match handled {
                    Some(handled) => handled.await?,
                    None => {
                        tracing::error!("a letter in the database cannot be read, and is passed over");
                        None
                    }
                };
                self.call(move |store| async move { store.finish_letter(number, answer.as_deref()).await }).await?;
            }
        };
        while tenure.period().run(has_letters.changed()).await.is_some() {
            if let Some(Err(error)) = tenure.term().run(read_all()).await {
                tracing::warn!("cannot handle what another node has passed on yet: {error}");
                sleep(RETRY_AFTER).await;
            }
        }
    }
}
