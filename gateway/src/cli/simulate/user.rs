//! The simulated user, who does what standard input says.

use super::{harmless, line::Line, webhook::Webhook};
use crate::cli::{CommandError, output};
use std::collections::HashSet;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::time::Duration;
use tokio::sync::mpsc;
use tutur_channels::MediaSource;
use tutur_channels::simulator::{Message, Said, Simulator};

const MOST_FILE_BYTES: usize = 100 << 20;
/// A platform allows a bot three seconds to acknowledge a press.
const PRESS_DEADLINE: Duration = Duration::from_secs(3);

pub(super) struct User {
    simulator: Simulator,
    webhook: Webhook,
    /// For how long a line may wait for the bot.
    patience: Duration,
    /// A script's lines come before the bot has answered, and its mistakes end it. A person sees, and tries again.
    is_script: bool,
    /// The chat as it was when the user last acted.
    seen: Vec<Message>,
    /// The messages under which a button was pressed.
    pressed: HashSet<String>,
    last_written: Option<String>,
}

impl User {
    pub(super) fn new(simulator: Simulator, webhook: Webhook, patience: Duration) -> Self {
        let is_script = !io::stdin().is_terminal();
        Self { simulator, webhook, patience, is_script, seen: Vec::new(), pressed: HashSet::new(), last_written: None }
    }

    /// Returns at `:quit`, or when a script's line fails. The end of the input ends nothing.
    pub(super) async fn follow_input(mut self) -> Result<(), CommandError> {
        let (sender, mut lines) = mpsc::channel(1);
        // A blocked read on one of the runtime's own threads would keep the program from ending.
        std::thread::spawn(move || {
            io::stdin().lines().map_while(Result::ok).try_for_each(|it| sender.blocking_send(it))
        });
        while let Some(line) = lines.recv().await {
            let done = match Line::parse(&line) {
                _ if line.trim().is_empty() => continue,
                Ok(Line::Quit) => return Ok(()),
                Ok(action) => self.act(action).await,
                Err(why) => Err(why),
            };
            match done.map_err(|why| harmless(&why)) {
                Err(why) if self.is_script => return Err(CommandError::failed(why)),
                Err(why) => output::note(why),
                Ok(()) => {}
            }
        }
        std::future::pending().await
    }

    async fn act(&mut self, line: Line<'_>) -> Result<(), String> {
        let said = |text| Said::new(self.simulator.private_chat(), text);
        let said = match line {
            Line::Write(text) => said(text),
            Line::Quote { id: Some(id), text } => said(text).replying_to(id),
            Line::Quote { id: None, text } => {
                said(text).replying_to(self.chat().pop().ok_or("the bot has written nothing to quote")?.id)
            }
            Line::Edit(text) => said(text).editing(self.last_written.as_ref().ok_or("there is no message to edit")?),
            Line::File { path, caption } => with_file(said(caption), Path::new(path))?,
            Line::Press(label) => return self.press(label).await,
            Line::Wait(text) => return self.wait_for(text).await,
            Line::Quit => return Ok(()),
        };
        self.seen = self.chat();
        let edited = said.edits.clone();
        let id = self.simulator.say(said);
        self.last_written = edited.or(Some(id));
        self.tell_gateway().await
    }

    async fn press(&mut self, wanted: &str) -> Result<(), String> {
        let (chat, user) = (self.simulator.private_chat(), self.simulator.user());
        if self.simulator.platform().profile().buttons.is_none() {
            return Err(format!("{} has no buttons; write a choice's number or label", self.simulator.platform().id()));
        }
        // Buttons may stay after a press, and a script then means those of the next question.
        let find = || {
            let mut messages = self.chat().into_iter().rev();
            messages.find_map(|message| {
                let label = button(&message, wanted)?;
                (!self.is_script || !self.pressed.contains(&message.id)).then_some((message, label))
            })
        };
        if self.is_script {
            let shows = self.simulator.until(|_| find().is_some());
            self.patiently(&format!("a button {wanted:?}"), shows).await?;
        }
        let missing = || format!("no message has a button {wanted:?}");
        let (message, label) = find().ok_or_else(missing)?;
        self.seen = self.chat();
        let press = self.simulator.press(chat, &message, &label, user).ok_or_else(missing)?;
        self.pressed.insert(message.id);
        self.tell_gateway().await?;
        // A webhook's response is all the acknowledgement that its platform has.
        if !self.simulator.platform().profile().webhooks {
            let acknowledged = self.simulator.until(|it| it.acknowledgement(press).is_some());
            let _ = tokio::time::timeout(PRESS_DEADLINE, acknowledged).await;
        }
        if let Some(text) = self.simulator.acknowledgement(press).flatten() {
            output::note(format_args!("Only the user is told: {}", harmless(&text)));
        }
        Ok(())
    }

    async fn wait_for(&self, text: &str) -> Result<(), String> {
        let is_news = |message: &Message| {
            message.text.contains(text) && !self.seen.iter().any(|old| old.id == message.id && old.text.contains(text))
        };
        match text {
            "" if self.simulator.platform().profile().webhooks => {
                self.patiently("a bot to connect", self.webhook.ready()).await
            }
            "" => self.patiently("a bot to connect", self.simulator.listening()).await,
            _ => {
                let shows = self.simulator.until(|_| self.chat().iter().any(is_news));
                self.patiently(&format!("a message with {text:?}"), shows).await
            }
        }
    }

    async fn tell_gateway(&self) -> Result<(), String> {
        let posted = self.patiently("the gateway to take a webhook", self.webhook.post(&self.simulator)).await;
        if let Some(command) = posted?? {
            output::note(format_args!(
                "No gateway took this. Start `tutur serve` with the config above, or give its address in --webhook. \
                 The platform would post:\n  {command}"
            ));
        }
        Ok(())
    }

    async fn patiently<T>(&self, what: &str, work: impl Future<Output = T>) -> Result<T, String> {
        let late = |_| format!("waited {} s for {what}; --patience allows more", self.patience.as_secs());
        tokio::time::timeout(self.patience, work).await.map_err(late)
    }

    fn chat(&self) -> Vec<Message> {
        self.simulator.messages(self.simulator.private_chat())
    }
}

/// The label of the button that has this label, in any case, or else this place.
fn button(message: &Message, wanted: &str) -> Option<String> {
    let named = message.buttons.iter().find(|button| button.label.to_lowercase() == wanted.to_lowercase());
    let numbered = || message.buttons.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
    Some(named.or_else(numbered)?.label.clone())
}

fn with_file(said: Said, path: &Path) -> Result<Said, String> {
    let mut data = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MOST_FILE_BYTES as u64 + 1).read_to_end(&mut data));
    if read.map_err(|error| format!("cannot read {}: {error}", path.display()))? > MOST_FILE_BYTES {
        return Err(format!("{} is over {} MiB", path.display(), MOST_FILE_BYTES >> 20));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mime_type = MediaSource::File { name: name.to_string(), data: Default::default() }.mime_type();
    Ok(said.with_file(&name, mime_type, data))
}
