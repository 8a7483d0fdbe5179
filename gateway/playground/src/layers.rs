//! The parts of a config that apply to one channel. They are read unchecked, so that a control can mend a bad value.

use serde::Serialize;
use serde_json::{Map, Value};
use tutur_channels::platforms;

const DEFAULT_ACCOUNT: &str = "default";

/// What a config offers for a channel, and which of it is in use.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Layers {
    accounts: Vec<String>,
    pub account: Option<String>,
    agents: Vec<String>,
    pub agent: Option<String>,
    /// The platforms that the config has a section for, if it has none for this one.
    other_channels: Vec<&'static str>,
    /// Where the channel's, the account's and the agent's settings stand, weakest first.
    #[serde(skip)]
    places: Vec<Vec<String>>,
}

impl Layers {
    /// If the config lacks the `account` or `agent` asked for, it takes those that a bot would: the default or first
    /// account, and the agent that is bound to it. An empty `agent` asks for none.
    pub(super) fn new(document: &Value, channel: &str, account: Option<&str>, agent: Option<&str>) -> Self {
        let section = &document["channels"][channel];
        let named = section["accounts"].as_object().into_iter().flat_map(Map::keys);
        let mut accounts: Vec<String> = named.cloned().collect();
        let has = |names: &[String], name: &str| names.iter().any(|it| it == name);
        if !accounts.is_empty() && !has(&accounts, DEFAULT_ACCOUNT) && has_credentials(section, channel) {
            accounts.insert(0, DEFAULT_ACCOUNT.into());
        }
        let account = account.into_iter().chain([DEFAULT_ACCOUNT]).find(|name| has(&accounts, name));
        let account = account.or(accounts.first().map(String::as_str)).map(str::to_owned);

        let listed = items(&document["agents"]["list"]).iter().enumerate();
        let (indexes, agents): (Vec<_>, Vec<_>) =
            listed.filter_map(|(index, it)| Some((index, id(&it["id"])?))).unzip();
        let agent = agent.filter(|id| id.is_empty() || has(&agents, id)).map(str::to_owned);
        let agent = agent.or_else(|| bound_agent(document, channel, account.as_deref().unwrap_or(DEFAULT_ACCOUNT)));
        let chosen = agents.iter().position(|id| Some(id) == agent.as_ref());

        let path = |keys: &[&str]| keys.iter().map(|key| (*key).to_owned()).collect::<Vec<_>>();
        let mut places = vec![path(&["channels", channel])];
        places.extend(account.iter().map(|name| path(&["channels", channel, "accounts", name])));
        places.extend(chosen.map(|at| path(&["agents", "list", &indexes[at].to_string()])));
        let others = platforms().iter().map(|platform| platform.id());
        let other_channels = others.filter(|id| section.is_null() && document["channels"][id].is_object()).collect();
        Self { accounts, account, agent: agent.filter(|_| chosen.is_some()), agents, other_channels, places }
    }

    /// Where to write a setting so that it takes effect: in the strongest layer that has it, else on the channel.
    pub(super) fn path_to_write(&self, document: &Value, key: &str) -> Vec<String> {
        let mut paths = self.places.iter().rev().map(|place| under(place, key));
        paths.find(|path| get(document, path).is_some()).unwrap_or_else(|| under(&self.places[0], key))
    }

    /// A setting as the strongest layer that has it writes it.
    pub(super) fn written<'a>(&self, document: &'a Value, key: &str) -> Option<&'a Value> {
        let in_defaults = || get(&document["agents"]["defaults"], &under(&[], key));
        get(document, &self.path_to_write(document, key)).or_else(in_defaults)
    }
}

/// Whether the channel's own section makes an account.
fn has_credentials(section: &Value, channel: &str) -> bool {
    let mut keys = platforms().iter().filter(|it| it.id() == channel).flat_map(|it| it.credentials());
    keys.any(|key| !key.is_address() && !section[key.name()].is_null())
}

/// A binding that names the account beats one for the whole channel.
fn bound_agent(document: &Value, channel: &str, account: &str) -> Option<String> {
    let named = |binding: &Value| id(&binding["match"]["accountId"]).filter(|name| name != "*");
    let bindings = items(&document["bindings"]).iter().filter(|binding| binding["match"]["channel"] == channel);
    let matching = bindings.filter(|binding| named(binding).is_none_or(|name| name == account));
    id(&matching.max_by_key(|binding| named(binding).is_some())?["agentId"])
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn id(value: &Value) -> Option<String> {
    value.as_str().map(|id| id.trim().to_owned()).or_else(|| value.as_number().map(ToString::to_string))
}

fn under(place: &[String], dotted: &str) -> Vec<String> {
    place.iter().cloned().chain(dotted.split('.').map(str::to_owned)).collect()
}

fn get<'a>(document: &'a Value, path: &[String]) -> Option<&'a Value> {
    let step = |value: &'a Value, key: &String| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?));
    path.iter().try_fold(document, step).filter(|value| !value.is_null())
}
