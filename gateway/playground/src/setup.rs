//! One side of the page: a config as text, the changes that its controls ask for, and what comes of running it.

use super::layers::Layers;
use super::{Model, Recording, Rehearsal, SPEEDS, WorkLimit, causes, edit, guess, storable};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::error::Error;
use tutur_channels::{Platform, platforms};
use tutur_config::{Config, ConfigExt, parse_json5, unsupported};
use tutur_streams::{Decoder, Format};

/// The file that messages name: the one that the config would be saved as.
const ORIGIN: &str = "tutur.json5";
/// For the reply, and for the config.
pub(super) const MOST_BYTES: usize = 50_000;
const MOST_CHANGES: usize = 100;
const MOST_KEY_BYTES: usize = 64;
const WORK_LIMIT: WorkLimit = WorkLimit { calls: 2000, hours: 1 };

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Setup {
    reply: String,
    format: String,
    speed: u32,
    channel: String,
    account: Option<String>,
    agent: Option<String>,
    /// The user's own text. Without one, a config for the channel is written from `changes` alone.
    config: Option<String>,
    /// The index of the user's choice for each question so far.
    #[serde(default)]
    answers: Vec<usize>,
    /// New values for settings, by dotted key and in order; null removes one.
    #[serde(default)]
    changes: Map<String, Value>,
}

/// As much as was reached before an error.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Outcome {
    /// The config's text, if it was written or changed.
    config: Option<String>,
    /// The user's own text, without its credentials.
    storable: Option<String>,
    /// `None` if the config cannot be parsed.
    layers: Option<Layers>,
    notes: Vec<Note>,
    explanation: Option<Value>,
    /// A format that suits the reply better. If it is `text`, the reply was played as that.
    better_format: Option<&'static str>,
    recording: Option<Recording>,
    error: Option<String>,
}

/// Why a setting is not as it was asked for.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Note {
    /// It was not written, since the channel would refuse it.
    Unsupported { key: String, why: &'static str },
    /// It was not written, since something else stands where its object would.
    Blocked { key: String },
    /// Its value names a variable.
    Variable { key: String, written: String },
}

impl Note {
    /// The members of a group have notes of their own.
    fn of_variable(key: &str, value: &Value) -> Option<Self> {
        let written = value.to_string();
        (!value.is_object() && written.contains("${")).then(|| Self::Variable { key: key.to_owned(), written })
    }
}

impl Setup {
    /// Blocks while the reply is rehearsed.
    pub(super) fn run(&self) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.error = self.fill(&mut outcome).err().map(|error| error.to_string());
        let own = self.config.as_ref().map(|sent| outcome.config.as_ref().unwrap_or(sent));
        outcome.storable = own.filter(|text| text.len() <= MOST_BYTES).map(|text| storable::without_credentials(text));
        outcome
    }

    fn fill(&self, outcome: &mut Outcome) -> Result<(), Box<dyn Error>> {
        let channel = self.channel.as_str();
        let platform = platforms().iter().find(|platform| platform.id() == channel);
        let platform = platform.ok_or_else(|| format!("there is no simulator of `{channel}`"))?;
        let chosen = self.format.parse::<Format>()?;
        let reply = bounded("reply", &self.reply);
        let better = reply.as_ref().ok().and_then(|reply| guess::better_format(reply, chosen));
        outcome.better_format = better.map(Format::as_str);
        let document = self.changed_config(platform, outcome)?;
        let layers = outcome.layers.insert(self.layers(&document));

        let (account, agent) = (layers.account.as_deref(), layers.agent.as_deref());
        let config = Config::unexpanded(&document, ORIGIN);
        let validated = config.clone().validate(&[])?;
        let explanation = outcome.explanation.insert(validated.explain(channel, account, agent)?.to_json());
        let keys = explanation["settings"].as_object().into_iter().flat_map(Map::keys);
        outcome.notes.extend(keys.filter_map(|key| Note::of_variable(key, layers.written(&document, key)?)));

        if !SPEEDS.contains(&self.speed.into()) {
            return Err(format!("the speed must be {} to {} tokens a second", SPEEDS.start(), SPEEDS.end()).into());
        }
        // This decoder reads no file that an event names.
        let decoder = Decoder::new(better.filter(|format| *format == Format::Text).unwrap_or(chosen));
        let (model, answers) = (&Model::new(decoder, reply?.as_bytes(), self.speed), &self.answers);
        let rehearsal = Rehearsal { model, config, channel, account, agent, answers, limit: WORK_LIMIT };
        let recording = outcome.recording.insert(rehearsal.record()?);
        causes::explain(&mut recording.cuts, &validated.resolve(channel, account, agent, None)?, &platform.profile());
        Ok(())
    }

    fn layers(&self, document: &Value) -> Layers {
        Layers::new(document, &self.channel, self.account.as_deref(), self.agent.as_deref())
    }

    fn changed_config(&self, platform: &Platform, outcome: &mut Outcome) -> Result<Value, Box<dyn Error>> {
        if self.changes.len() > MOST_CHANGES || self.changes.keys().any(|key| key.len() > MOST_KEY_BYTES) {
            return Err(
                format!("a run takes {MOST_CHANGES} changes at most, with keys of {MOST_KEY_BYTES} bytes").into()
            );
        }
        let mut text = match &self.config {
            Some(own) => bounded("config", own)?.to_owned(),
            None => json5::to_string(&json!({ "channels": { platform.id(): placeholders(platform) } }))?,
        };
        let mut document = parse_json5(&text, ORIGIN).map_err(|error| match text.contains('{') {
            true => error.to_string(),
            false => format!("{error}\nThe playground reads only JSON5, and not YAML or TOML."),
        })?;
        for (key, value) in &self.changes {
            if let Some(why) = unsupported(key, value, &platform.profile()).filter(|_| !value.is_null()) {
                outcome.notes.push(Note::Unsupported { key: key.clone(), why });
            } else if let Some(changed) = edit::set(&text, &self.layers(&document).path_to_write(&document, key), value)
            {
                (document, text) = (parse_json5(bounded("config", &changed)?, ORIGIN)?, changed);
            } else {
                outcome.notes.push(Note::Blocked { key: key.clone() });
            }
        }
        outcome.config = Some(text).filter(|text| self.config.as_ref() != Some(text));
        Ok(document)
    }
}

fn bounded<'a>(what: &str, text: &'a str) -> Result<&'a str, String> {
    match text.len() {
        ..=MOST_BYTES => Ok(text),
        _ => Err(format!("the {what} has too many bytes: the playground takes {MOST_BYTES} at most")),
    }
}

/// Credentials that name their variables, so that the config works once it is saved.
fn placeholders(platform: &Platform) -> Map<String, Value> {
    let required = platform.credentials().iter().filter(|key| key.is_required());
    required.map(|key| (key.name().to_owned(), json!(format!("${{{}}}", key.env_var())))).collect()
}
