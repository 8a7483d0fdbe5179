//! Puts a question to a model or an agent, and reads its answer as events.
//!
//! Each value of `backend.api` is one module that implements [`Api`], and one line in [`ask`].

mod anthropic;
mod events;
mod ollama;
mod openai;
mod post;
mod responses;
mod secrets;

pub(super) use post::HttpClients;

use super::history::{History, chat_message};
use async_trait::async_trait;
use serde_json::Value;
use tutur_config::{Backend, BackendApi, GatewayConfig};
use tutur_engine::Target;
use tutur_streams::Event;

pub(super) struct Question<'a> {
    pub(super) target: &'a Target,
    pub(super) text: &'a str,
    pub(super) history: &'a History,
}

pub(super) struct Failure {
    /// For the chat, if the user can do more about it than try again.
    pub(super) notice: Option<&'static str>,
    /// For the log and the receipt.
    pub(super) detail: String,
}

impl Failure {
    fn new(detail: impl ToString) -> Self {
        Self { notice: None, detail: detail.to_string() }
    }
}

/// Takes each event of an answer, and says whether more are wanted.
type TakeEvent<'a> = &'a mut (dyn FnMut(Event) -> bool + Send);

/// The protocol that one kind of backend speaks.
#[async_trait]
trait Api: Sync {
    /// Asks the question, and gives the answer's events to `take`. Dropping the future tells the backend to stop.
    async fn ask(&self, call: &Call<'_>, take: TakeEvent<'_>) -> Result<(), Failure>;
}

/// One question to one backend, with what is needed to reach it.
struct Call<'a> {
    backend: &'a Backend,
    question: &'a Question<'a>,
    gateway: &'a GatewayConfig,
    http: &'a HttpClients,
}

impl Call<'_> {
    fn system_prompt(&self) -> Option<&str> {
        self.backend.system.as_deref().filter(|system| !system.is_empty())
    }

    /// The history and the question as `{role, content}` objects, after this system prompt.
    fn messages(&self, system: Option<&str>) -> Vec<Value> {
        let Question { text, history, .. } = self.question;
        let system = system.map(|it| chat_message("system", it));
        system.into_iter().chain(history.messages()).chain([chat_message("user", text)]).collect()
    }
}

/// As [`Api::ask`], for the backend's own protocol. A failure holds none of the backend's secrets.
pub(super) async fn ask(
    backend: &Backend,
    gateway: &GatewayConfig,
    http: &HttpClients,
    question: &Question<'_>,
    take: TakeEvent<'_>,
) -> Result<(), Failure> {
    let api: &dyn Api = match backend.api {
        BackendApi::OpenAi => &openai::OpenAi,
        BackendApi::OpenAiResponses => &responses::Responses,
        BackendApi::Anthropic => &anthropic::Anthropic,
        BackendApi::Ollama => &ollama::Ollama,
        BackendApi::Events => &events::Events,
    };
    let asked = api.ask(&Call { backend, question, gateway, http }, take).await;
    asked.map_err(|failure| Failure { detail: secrets::scrub(&failure.detail, backend), ..failure })
}
