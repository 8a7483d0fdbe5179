//! An agent that is a program, and speaks the Agent Client Protocol. It keeps the history itself.

mod chat;
mod launch;

use super::file_type::{is_text_or_among, usual_name};
use super::{Answers, Api, Call, Failure, TakeEvent};
use crate::message::Conversation;
use crate::prompt::plain_name;
use async_trait::async_trait;
use chat::Chat;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tutur_acp::{Ending, ErrorKind, File, FileContent, Pool, Prompt, Session};
use tutur_config::{Notice, Validated};
use tutur_streams::Event;

#[derive(Default)]
pub(super) struct Acp {
    pool: Pool,
    is_stopping: watch::Sender<bool>,
}

#[derive(Serialize, Deserialize)]
struct State {
    agent: String,
    session: String,
    /// The latest turn that the agent may have been given.
    turn: String,
}

impl Acp {
    pub(super) fn reload(&self, config: &Validated) {
        self.pool.retain(|_, running| {
            let backend = config.agent(&running.name).ok().and_then(|agent| agent.backend.as_ref());
            backend.and_then(|it| launch::of(&running.name, it, config.gateway()).ok()).as_ref() == Some(running)
        });
    }

    pub(super) fn forget(&self, is_meant: impl Fn(&Conversation) -> bool) {
        self.pool.retain(|conversation, _| !is_meant(&Conversation(conversation.to_owned())));
    }

    pub(super) fn stop_awaiting_answers(&self) {
        self.is_stopping.send_replace(true);
    }

    pub(super) async fn stop(&self) {
        self.pool.stop().await;
    }
}

#[async_trait]
impl Api for Acp {
    async fn ask(&self, call: &Call<'_>, take: TakeEvent<'_>) -> Result<(), Failure> {
        let stored = call.state.load::<State>().await.map_err(Failure::new)?;
        if stored.as_ref().is_some_and(|state| state.turn == call.request.turn) {
            let detail = "the agent may have acted on this message before the restart, so it is not sent again";
            return Err(Failure { notice: Some(Notice::Restarted), detail: detail.into() });
        }
        let launch = launch::prepare(call.agent, call.backend, call.gateway).map_err(|error| Failure {
            notice: Some(Notice::AgentCannotStart),
            detail: format!("cannot prepare the agent's folder: {error}"),
        })?;
        let earlier = stored.as_ref().filter(|state| state.agent == call.agent).map(|state| &*state.session);
        let conversation = Conversation::of(call.request.target);
        let lease = self.pool.lease(&conversation.0, launch, earlier, launch::limits(call.gateway));
        let mut session = lease.await.map_err(failure)?;
        let state = State { agent: call.agent.into(), session: session.id().into(), turn: call.request.turn.into() };
        call.state.save(&state).await.map_err(Failure::new)?;
        if stored.is_some() && session.is_new() {
            call.tell_notice(Notice::StartsAfresh);
        }

        let Some(prompt) = prompt(call, &session) else { return Ok(()) };
        let mut chat = Chat { call, take, is_stopping: &self.is_stopping };
        match session.prompt(prompt, &mut chat).await.map_err(failure)? {
            Ending::Finished | Ending::Cancelled => {}
            Ending::TokenLimit => _ = (chat.take)(Event::TokenLimit),
            Ending::StepLimit => call.tell_notice(Notice::StepLimit),
            Ending::Refused => {
                return Err(Failure { notice: Some(Notice::Refused), detail: "the agent refused to go on".into() });
            }
        }
        Ok(())
    }

    /// What an agent takes is known only once it runs.
    fn takes(&self, _: &str) -> bool {
        true
    }

    fn answers(&self) -> Answers {
        Answers::DuringTurn
    }
}

fn failure(error: tutur_acp::Error) -> Failure {
    let notice = match error.kind() {
        ErrorKind::CannotStart => Notice::AgentCannotStart,
        ErrorKind::NeedsLogin => Notice::AgentNeedsLogin,
        ErrorKind::NoRoom => Notice::AgentsBusy,
        ErrorKind::Busy => Notice::Busy,
        ErrorKind::Failed => Notice::Failed,
        ErrorKind::Broken => Notice::AgentEnded,
    };
    Failure { notice: Some(notice), detail: error.to_string() }
}

/// Tells the user of the files that the agent cannot take. There is no prompt if they sent nothing else.
fn prompt<'a>(call: &Call<'a>, session: &Session) -> Option<Prompt<'a>> {
    let request = call.request;
    let (files, refused): (Vec<_>, Vec<_>) = request.files.iter().map(file).partition(|file| session.takes(file));
    let posted = |text| format!("[Posted to this chat in your name since your last turn:]\n{text}");
    let mut notes: Vec<_> = request.unprompted.iter().map(posted).collect();
    if !refused.is_empty() {
        let names = refused.iter().map(|file| format!("`{}`", plain_name(file.name))).collect::<Vec<_>>().join(", ");
        (call.tell)(call.settings.notices.with(Notice::FileType, &[("name", &names)]));
        notes.push(format!("[Attached, but not available to you: {names}]"));
    }
    (!request.text.is_empty() || !files.is_empty()).then_some(Prompt { text: request.prompt, notes, files })
}

fn file(file: &super::File) -> File<'_> {
    let content = match is_text_or_among(&file.mime_type, &[]) {
        true => FileContent::Text(encoding_rs::UTF_8.decode(&file.data).0),
        false => FileContent::Bytes(&file.data),
    };
    File { name: &file.name, mime_type: usual_name(&file.mime_type), content }
}
