//! The commands that the bot answers itself.

use super::Shared;
use super::message::Message;
use tutur_config::{Overrides, Reasoning, Word};
use tutur_engine::Error;

const HELP: &str = "Write to me, and I will answer.\n\n\
                    - /new starts a new conversation\n\
                    - /stop stops the answer being written\n\
                    - /reasoning off, on or stream hides the model's reasoning, sends it, or shows it live\n\
                    - /help shows this list";
const CHOICES: &str = "Choose with /reasoning off, /reasoning on or /reasoning stream.";
const NO_PREVIEW: &str = "This chat has no live preview to stream reasoning in, so it stays hidden. \
                          With /reasoning on it comes as a message of its own.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    Help,
    New,
    Stop,
    /// Without a valid choice, it tells the one in force.
    Reasoning(Option<Reasoning>),
}

impl Command {
    /// Any other word after a slash is for the backend, which may have commands of its own.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut words = text.strip_prefix('/')?.split(char::is_whitespace).map(str::to_ascii_lowercase);
        Some(match words.next()?.as_str() {
            // Telegram sends /start when a user first opens the chat.
            "help" | "start" => Self::Help,
            "new" => Self::New,
            "stop" => Self::Stop,
            "reasoning" => Self::Reasoning(words.find(|it| !it.is_empty()).and_then(|it| Reasoning::from_word(&it))),
            _ => return None,
        })
    }
}

/// The answer to `/stop`.
pub(super) fn stopped(was_answering: bool, dropped: usize) -> String {
    match dropped {
        0 if was_answering => "Stopped.".to_owned(),
        0 => "There is nothing to stop.".to_owned(),
        1 => "Stopped, and dropped the message that was waiting.".to_owned(),
        _ => format!("Stopped, and dropped the {dropped} messages that were waiting."),
    }
}

impl Shared {
    /// Carries out a command that has reached the front of its queue, and gives its answer.
    pub(super) async fn run(&self, command: Command, message: &Message) -> String {
        let answer = match command {
            Command::Help => Ok(HELP.to_owned()),
            Command::Stop => Ok(stopped(false, 0)),
            Command::New => {
                let forgotten = self.notes.forget_history(&message.conversation()).await;
                forgotten.map(|()| "Started a new conversation.".to_owned())
            }
            Command::Reasoning(choice) => self.choose_reasoning(message, choice).await,
        };
        answer.unwrap_or_else(|error| {
            tracing::error!("a command failed: {error}");
            "That did not work. Please try again later.".to_owned()
        })
    }

    /// The settings that the conversation has chosen for itself.
    pub(super) async fn overrides(&self, message: &Message) -> Overrides {
        let choice = self.notes.reasoning(&message.conversation()).await;
        choice.into_iter().fold(Overrides::default(), tutur_config::with_reasoning)
    }

    async fn choose_reasoning(&self, message: &Message, choice: Option<Reasoning>) -> Result<String, Error> {
        if let Some(choice) = choice {
            self.notes.set_reasoning(&message.conversation(), choice).await?;
        }
        let overrides = self.overrides(message).await;
        let in_force = message.settings(&self.engine.setup().config, &overrides)?.reasoning;
        let state = match in_force {
            Reasoning::Off => "Reasoning is hidden.",
            Reasoning::On => "Reasoning comes as a message of its own, before the answer.",
            Reasoning::Stream => "Reasoning shows live, until the answer replaces it.",
        };
        Ok(match choice {
            None => format!("{state} {CHOICES}"),
            Some(choice) if choice == in_force => state.to_owned(),
            Some(_) => NO_PREVIEW.to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_a_whole_first_word_in_any_case() {
        for (text, command) in [
            ("/Stop", Some(Command::Stop)),
            ("/start from-a-link", Some(Command::Help)),
            ("/reasoning \n STREAM", Some(Command::Reasoning(Some(Reasoning::Stream)))),
            ("/reasoning loud", Some(Command::Reasoning(None))),
            ("/newsletter", None),
            ("/stop@otherbot", None),
            ("/ stop", None),
            ("please /stop", None),
        ] {
            assert_eq!(Command::parse(text), command, "{text}");
        }
    }
}
