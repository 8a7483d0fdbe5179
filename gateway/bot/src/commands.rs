//! The commands that the bot answers itself.

use super::Shared;
use super::message::Message;
use tutur_config::{CommandName, Notice, Notices, Overrides, Reasoning, Word};
use tutur_engine::Error;

/// The lines of the help, in their order.
const HELP_LINES: [(CommandName, Notice); 4] = [
    (CommandName::New, Notice::HelpNew),
    (CommandName::Stop, Notice::HelpStop),
    (CommandName::Reasoning, Notice::HelpReasoning),
    (CommandName::Help, Notice::HelpHelp),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    Help,
    /// Telegram sends it when a user first opens the chat.
    Start,
    New,
    Stop,
    /// Without a valid choice, it tells the one in force.
    Reasoning(Option<Reasoning>),
}

impl Command {
    /// Any word after a slash that is not `offered` is for the backend, which may have commands of its own. So is
    /// `/start` with more words, which come from the link that the user followed.
    pub(super) fn parse(text: &str, offered: &[CommandName]) -> Option<Self> {
        let mut words = text.strip_prefix('/')?.split(char::is_whitespace).map(str::to_ascii_lowercase);
        let name = CommandName::from_word(&words.next()?).filter(|name| offered.contains(name))?;
        let argument = words.find(|word| !word.is_empty());
        Some(match name {
            CommandName::Help => Self::Help,
            CommandName::Start => argument.is_none().then_some(Self::Start)?,
            CommandName::New => Self::New,
            CommandName::Stop => Self::Stop,
            CommandName::Reasoning => Self::Reasoning(argument.and_then(|word| Reasoning::from_word(&word))),
        })
    }
}

/// The answer to `/stop`.
pub(super) fn stopped(notices: &Notices, was_busy: bool, dropped: usize) -> String {
    let notice = match dropped {
        0 if was_busy => Notice::Stopped,
        0 => Notice::NothingToStop,
        1 => Notice::StoppedOne,
        _ => Notice::StoppedSeveral,
    };
    notices.with(notice, &[("count", &dropped.to_string())])
}

fn help(notice: Notice, notices: &Notices, offered: &[CommandName]) -> String {
    let lines = HELP_LINES.iter().filter(|(name, _)| offered.contains(name)).map(|(_, line)| notices.text(*line));
    let list: String = lines.filter(|line| !line.is_empty()).map(|line| format!("- {line}\n")).collect();
    notices.with(notice, &[("commands", list.trim_end())])
}

impl Shared {
    /// Carries out a command that has reached the front of its queue, and gives its answer.
    pub(super) async fn run(&self, command: Command, message: &Message) -> String {
        let setup = self.engine.setup();
        let (notices, offered) = (message.notices(&setup.config), message.bot_settings(&setup.config).commands);
        let answer = match command {
            Command::Help => Ok(help(Notice::Help, &notices, &offered)),
            Command::Start => Ok(help(Notice::Start, &notices, &offered)),
            Command::Stop => Ok(stopped(&notices, false, 0)),
            Command::New => {
                self.drop_questions(&message.target).await;
                let _ = self.engine.questions().close_thread(&message.target).1.await;
                self.backends.forget(|it| *it == message.conversation());
                let forgotten = self.notes.forget(&message.conversation()).await;
                forgotten.map(|()| notices.text(Notice::NewConversation).to_owned())
            }
            Command::Reasoning(choice) => self.choose_reasoning(message, choice, &notices).await,
        };
        answer.unwrap_or_else(|error| {
            tracing::error!("a command failed: {error}");
            notices.text(Notice::CommandFailed).to_owned()
        })
    }

    /// The settings that the conversation has chosen for itself. A choice counts only while its command is offered.
    pub(super) async fn overrides(&self, message: &Message) -> Overrides {
        if !message.bot_settings(&self.engine.setup().config).commands.contains(&CommandName::Reasoning) {
            return Overrides::default();
        }
        let choice = self.notes.reasoning(&message.conversation()).await;
        choice.into_iter().fold(Overrides::default(), tutur_config::with_reasoning)
    }

    async fn choose_reasoning(
        &self,
        message: &Message,
        choice: Option<Reasoning>,
        notices: &Notices,
    ) -> Result<String, Error> {
        if let Some(choice) = choice {
            self.notes.set_reasoning(&message.conversation(), choice).await?;
        }
        let overrides = self.overrides(message).await;
        let in_force = message.settings(&self.engine.setup().config, &overrides)?.reasoning;
        let state = notices.text(match in_force {
            Reasoning::Off => Notice::ReasoningOff,
            Reasoning::On => Notice::ReasoningOn,
            Reasoning::Stream => Notice::ReasoningStream,
        });
        Ok(match choice {
            None => format!("{state} {}", notices.text(Notice::ReasoningChoices)),
            Some(choice) if choice == in_force => state.to_owned(),
            Some(_) => notices.text(Notice::ReasoningNoPreview).to_owned(),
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
            ("/start", Some(Command::Start)),
            ("/start from-a-link", None),
            ("/reasoning \n STREAM", Some(Command::Reasoning(Some(Reasoning::Stream)))),
            ("/reasoning loud", Some(Command::Reasoning(None))),
            ("/newsletter", None),
            ("/stop@otherbot", None),
            ("/ stop", None),
            ("please /stop", None),
        ] {
            assert_eq!(Command::parse(text, CommandName::VALUES), command, "{text}");
        }
        assert_eq!(Command::parse("/new", &[CommandName::Stop]), None);
    }
}
