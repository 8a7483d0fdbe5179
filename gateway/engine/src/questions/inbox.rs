//! An inbox that takes answers and `/stop` out of what an account hears.

use super::asker::is_own_token;
use super::book::Book;
use super::keeper::RETRY_INTERVAL;
use super::notes::typed_key;
use super::request::Request;
use crate::cluster::{Hold, Node};
use crate::replies::Replies;
use crate::shared_store::account_key;
use crate::{Error, Target};
use async_trait::async_trait;
use std::sync::Arc;
use tutur_channels::{Inbox, Incoming, Press};
use tutur_config::{CommandName, Notice};

pub(crate) struct AnswerInbox<I> {
    book: Arc<Book>,
    channel: String,
    account: String,
    /// It gets all else.
    pub(super) rest: I,
}

impl<I> AnswerInbox<I> {
    pub(crate) fn new(replies: &Replies, at @ (channel, account): (&str, &str), rest: I) -> Self {
        let book = replies.questions.0.clone();
        book.with_hearing(at, |hearing| hearing.inboxes += 1);
        Self { book, channel: channel.to_owned(), account: account.to_owned(), rest }
    }

    fn at(&self) -> (&str, &str) {
        (&self.channel, &self.account)
    }

    fn replies(&self) -> Option<Arc<Replies>> {
        self.book.replies.upgrade().filter(|_| !self.book.has_stopped())
    }

    fn is_stop(&self, replies: &Replies, message: &Incoming) -> bool {
        let first_word = message.text().split_whitespace().next().unwrap_or_default();
        if message.is_edit() || !first_word.eq_ignore_ascii_case("/stop") {
            return false;
        }
        let setup = replies.setup();
        let settings = setup.config.bot_settings(&self.channel, &self.account);
        let account = setup.config.account(&self.channel, Some(&self.account));
        settings.is_ok_and(|settings| settings.commands.contains(&CommandName::Stop))
            && account.is_ok_and(|account| account.allows_either(message.sender(), message.username()))
    }

    pub(super) fn is_new(&self, message: &Incoming) -> bool {
        self.book.with_hearing(self.at(), |hearing| hearing.messages.is_new(message))
    }

    /// Holds the account, or gives the node that reaches its owner.
    fn hold(&self, replies: &Replies) -> Result<Option<Hold>, Arc<Node>> {
        let Some(node) = &replies.node else { return Ok(None) };
        node.tenure(&self.key()).and_then(|it| it.period().hold()).map(Some).ok_or_else(|| node.clone())
    }

    fn key(&self) -> String {
        account_key(&self.channel, &self.account)
    }

    fn owned_at(&self) -> (String, String) {
        (self.channel.clone(), self.account.clone())
    }

    /// Tells whether the message was an answer or `/stop`.
    pub(super) async fn take(&self, replies: &Replies, message: &Incoming, is_new: bool) -> Result<bool, Error> {
        let questions = &replies.questions;
        // A repeat must not answer a question that was asked after it was written.
        if !is_new {
            return questions.was_taken(&typed_key(self.at(), message)).await;
        }
        // This also knows a `/stop` that has come before, which must not stop a later reply.
        if questions.take_message(self.at(), message).await? {
            return Ok(true);
        }
        if !self.is_stop(replies, message) {
            return Ok(false);
        }
        let target = Target::at(&self.channel, message.address().clone()).with_account(&self.account);
        let notice = if replies.stop_thread(&target).await > 0 { Notice::Stopped } else { Notice::NothingToStop };
        // Stopping may be what frees the disk, so it does not wait for room.
        let _ = self.book.notes.set(typed_key(self.at(), message), String::new()).await;
        questions.say(target, questions.notice(self.at(), notice)).await;
        Ok(true)
    }
}

impl<I> Drop for AnswerInbox<I> {
    fn drop(&mut self) {
        self.book.with_hearing(self.at(), |hearing| hearing.inboxes -= 1);
    }
}

#[async_trait]
impl<I: Inbox> Inbox for AnswerInbox<I> {
    async fn deliver(&self, message: Incoming) {
        self.deliver_any(message).await;
    }

    /// The channel acknowledges a message when this returns, so it waits for as long as an answer cannot be stored.
    async fn deliver_any(&self, message: Incoming) {
        let mut is_new = None;
        while let Some(replies) = self.replies() {
            let taken = match self.hold(&replies) {
                Ok(_hold) => self.take(&replies, &message, *is_new.get_or_insert_with(|| self.is_new(&message))).await,
                Err(node) => {
                    let request = Request::Message { at: self.owned_at(), message: message.clone() };
                    node.ask_owner(self.key(), &request).await.map(|was_taken| was_taken == true)
                }
            };
            match taken {
                Ok(true) => return,
                Ok(false) => break,
                Err(_) => drop(replies),
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
        self.rest.deliver_any(message).await;
    }

    async fn press(&self, press: Press) -> Option<String> {
        if !is_own_token(press.token()) {
            return self.rest.press(press).await;
        }
        let replies = self.book.replies.upgrade()?;
        match self.hold(&replies) {
            Ok(_hold) => replies.questions.acknowledge_press(self.at(), &press).await,
            Err(node) => match node.ask_owner(self.key(), &Request::Press { at: self.owned_at(), press }).await {
                Ok(line) => line.as_str().map(str::to_owned),
                Err(_) => replies.questions.notice(self.at(), Notice::AnswerNotStored),
            },
        }
    }

    async fn cursor(&self) -> Option<String> {
        self.rest.cursor().await
    }

    async fn save_cursor(&self, cursor: &str) {
        self.rest.save_cursor(cursor).await;
    }

    fn allows(&self, sender: &str) -> bool {
        let is_listed = |replies: Arc<Replies>| {
            replies.setup().config.account(&self.channel, Some(&self.account)).is_ok_and(|it| it.allows(sender))
        };
        self.rest.allows(sender) || self.replies().is_some_and(is_listed)
    }
}
