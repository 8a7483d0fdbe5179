//! Puts a user's turn to a model or an agent, and reads its answer as events.
//!
//! Each value of `backend.api` is one module that implements [`Api`], and one line in [`Backends::api`].

mod acp;
mod ag_ui;
mod agent;
mod ai_sdk;
mod anthropic;
mod body;
mod errors;
mod events;
mod file_type;
mod gemini;
mod ollama;
mod openai;
mod parts;
mod post;
mod request;
mod responses;
mod secrets;
mod state;

pub(super) use request::{Chosen, File, Quoted, Request, Sender};
pub(super) use state::StoredState;

use async_trait::async_trait;
use post::HttpClients;
use std::marker::PhantomData;
use tutur_config::{Backend, BackendApi, GatewayConfig, Notice, Settings, Validated};
use tutur_engine::{Questions, Ticket};
use tutur_streams::Event;

pub(super) struct Failure {
    /// For the chat, if the user can do more about it than try again.
    pub(super) notice: Option<Notice>,
    /// For the log and the receipt, so it holds nothing that a user wrote.
    pub(super) detail: String,
}

impl Failure {
    fn new(detail: impl ToString) -> Self {
        Self { notice: None, detail: detail.to_string() }
    }

    /// Whether the same request may well be taken later.
    fn is_passing(&self) -> bool {
        matches!(self.notice, Some(Notice::Unreachable | Notice::Busy))
    }
}

/// Takes each event of an answer, and says whether more are wanted.
type TakeEvent<'a> = &'a mut (dyn FnMut(Event) -> bool + Send);

/// How the answers to a backend's questions reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answers {
    /// Each in a request of its own, at once, even while another is open.
    Separately,
    /// All in one request, when none is open any more, or with the user's next message.
    Together,
    /// It awaits [`Ticket::answer`] during its turn. Its questions close when that ends.
    DuringTurn,
}

/// The protocol that one kind of backend speaks.
#[async_trait]
pub(super) trait Api: Sync {
    /// Takes the turn, and gives the answer's events to `take`. Dropping the future tells the backend to stop.
    async fn ask(&self, call: &Call<'_>, take: TakeEvent<'_>) -> Result<(), Failure>;

    /// Whether the protocol has a form for a file of this type. No other is fetched.
    fn takes(&self, _mime_type: &str) -> bool {
        false
    }

    fn answers(&self) -> Answers {
        Answers::Separately
    }
}

/// One turn of one backend, with what is needed to reach it.
pub(super) struct Call<'a> {
    pub(super) backends: &'a Backends,
    /// The id of the agent that has the backend.
    pub(super) agent: &'a str,
    pub(super) backend: &'a Backend,
    pub(super) request: &'a Request<'a>,
    pub(super) gateway: &'a GatewayConfig,
    /// The reply's.
    pub(super) settings: &'a Settings,
    pub(super) ticket: &'a Ticket,
    pub(super) questions: &'a Questions,
    pub(super) state: StoredState<'a>,
    /// Says a line in the chat, as a message of its own that no history keeps.
    pub(super) tell: &'a (dyn Fn(String) + Sync),
}

impl Call<'_> {
    /// As [`Api::ask`], for the backend's own protocol. A failure holds none of the backend's secrets.
    pub(super) async fn ask(&self, take: TakeEvent<'_>) -> Result<(), Failure> {
        let asked = self.backends.api(self.backend.api).ask(self, take).await;
        asked.map_err(|failure| Failure { detail: secrets::scrub(&failure.detail, self.backend), ..failure })
    }

    /// The cause of a failure that does not end the turn.
    fn loggable(&self, failure: &Failure) -> String {
        self.settings.redact.redact_error(&secrets::scrub(&failure.detail, self.backend))
    }

    fn system_prompt(&self) -> Option<&str> {
        self.backend.system.as_deref().filter(|system| !system.is_empty())
    }

    /// Says a notice in a message of its own, apart from the reply.
    fn tell_notice(&self, notice: Notice) {
        (self.tell)(self.settings.notices.text(notice).to_owned());
    }

    /// The history as `{role, content}` objects.
    fn history(&self) -> Vec<serde_json::Value> {
        self.request.history.messages().iter().map(|(role, text)| message(role, text)).collect()
    }

    /// The same and then the prompt, after this system prompt.
    fn messages(&self, system: Option<&str>) -> Vec<serde_json::Value> {
        let system = system.map(|text| message("system", text));
        system.into_iter().chain(self.history()).chain([message("user", self.request.prompt)]).collect()
    }
}

fn message(role: &str, content: &str) -> serde_json::Value {
    serde_json::json!({ "role": role, "content": content })
}

/// What the turns of all conversations share.
#[derive(Default)]
pub(super) struct Backends {
    http: HttpClients,
    acp: acp::Acp,
}

impl Backends {
    pub(super) fn api(&self, api: BackendApi) -> &dyn Api {
        match api {
            BackendApi::OpenAi => &openai::OpenAi,
            BackendApi::OpenAiResponses => &responses::Responses,
            BackendApi::Anthropic => &anthropic::Anthropic,
            BackendApi::Ollama => &ollama::Ollama,
            BackendApi::Gemini => &gemini::Gemini,
            BackendApi::Events => &events::Events,
            BackendApi::AgUi => &agent::Agent::<ag_ui::Log>(PhantomData),
            BackendApi::AiSdk => &agent::Agent::<ai_sdk::Log>(PhantomData),
            BackendApi::Acp => &self.acp,
        }
    }

    /// A new config is in force.
    pub(super) fn reload(&self, config: &Validated) {
        self.acp.reload(config);
    }

    /// A user has typed `/new`.
    pub(super) fn forget(&self, is_meant: impl Fn(&crate::message::Conversation) -> bool) {
        self.acp.forget(is_meant);
    }

    /// Tutur hears no more answers, so no turn should wait for one.
    pub(super) fn stop_awaiting_answers(&self) {
        self.acp.stop_awaiting_answers();
    }

    /// Ends the programs that were started. Call it when no turn is left.
    pub(super) async fn stop(&self) {
        self.acp.stop().await;
    }
}
