//! What the head of `POST /v1/replies` asks for.

use super::refusal::Refusal;
use actix_web::http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use actix_web::{HttpMessage, HttpRequest};
use tutur_config::choose_from;
use tutur_engine::Target;
use tutur_streams::Format;

const PARAMETERS: [&str; 10] =
    ["channel", "to", "account", "agent", "thread", "replyTo", "sender", "team", "format", "wait"];

pub(super) struct Post {
    pub(super) target: Target,
    pub(super) agent: Option<String>,
    pub(super) format: Format,
    /// It has no `format`, so its body is taken as text, but its `Content-Type` says that it is not.
    pub(super) may_lack_format: bool,
    pub(super) wait: bool,
    pub(super) key: Option<String>,
    pub(super) length: Option<u64>,
}

impl Post {
    pub(super) fn read(request: &HttpRequest) -> Result<Self, Refusal> {
        let [channel, to, account, agent, thread, reply_to, sender, team, format, wait] =
            parameters(request, PARAMETERS)?;
        let missing = |name| Refusal::bad_request(format!("the query parameter `{name}` is missing"));
        // A phone number's `+` arrives as a space unless it was escaped, and no id holds a space.
        let with_plus = |id: String| id.replace(' ', "+");
        let channel = channel.ok_or_else(|| missing("channel"))?;
        let to = to.filter(|to| !to.trim().is_empty()).ok_or_else(|| missing("to"))?;
        let mut target = Target::new(channel, with_plus(to));
        target = account.into_iter().fold(target, Target::with_account);
        target = thread.into_iter().fold(target, Target::with_thread);
        target = reply_to.into_iter().fold(target, Target::with_reply_to);
        target = sender.map(with_plus).into_iter().fold(target, Target::with_sender);
        target = team.into_iter().fold(target, Target::with_team);

        let may_lack_format = format.is_none() && is_structured(request.content_type());
        let format = format.map_or(Ok(Format::default()), |name| name.parse()).map_err(Refusal::bad_request)?;
        let wait = wait.map_or(Ok(true), |wait| {
            wait.parse().map_err(|_| Refusal::bad_request(format!("`wait` must be `true` or `false`, not `{wait}`")))
        })?;
        if let Some(encoding) = header(request, CONTENT_ENCODING.as_str())?
            && !encoding.eq_ignore_ascii_case("identity")
        {
            return Err(Refusal::bad_request(format!("the body is encoded with `{encoding}`; send it uncompressed")));
        }
        let key = header(request, "Idempotency-Key")?.map(str::to_owned);
        let length = header(request, CONTENT_LENGTH.as_str())?.and_then(|length| length.parse().ok());
        Ok(Self { target, agent, format, may_lack_format, wait, key, length })
    }
}

/// JSON, lines of JSON or server-sent events, which the formats other than `text` are written in.
fn is_structured(content_type: &str) -> bool {
    let content_type = content_type.to_ascii_lowercase();
    content_type.contains("json") || content_type == "text/event-stream"
}

/// The value of each of `names`. Any other parameter is refused, since a misspelt one would misdirect the reply.
pub(super) fn parameters<const N: usize>(
    request: &HttpRequest,
    names: [&str; N],
) -> Result<[Option<String>; N], Refusal> {
    let mut values = [const { None }; N];
    for (name, value) in url::form_urlencoded::parse(request.query_string().as_bytes()) {
        let problem = match names.iter().position(|known| *known == name) {
            None if names.is_empty() => "is unknown; this route takes none".into(),
            None => format!("is unknown; {}", choose_from(&name, names)),
            Some(_) if value.is_empty() => "is empty".into(),
            Some(_) if value.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER) => {
                "must be UTF-8 text with no control characters".into()
            }
            Some(index) if values[index].replace(value.to_string()).is_some() => "is given twice".into(),
            Some(_) => continue,
        };
        return Err(Refusal::bad_request(format!("the query parameter `{name}` {problem}")));
    }
    Ok(values)
}

fn header<'a>(request: &'a HttpRequest, name: &str) -> Result<Option<&'a str>, Refusal> {
    let refuse = |problem| Refusal::bad_request(format!("the header `{name}` {problem}"));
    let mut values = request.headers().get_all(name);
    match (values.next(), values.next()) {
        (value, None) => value.map(|it| str::from_utf8(it.as_bytes()).map_err(|_| refuse("is not UTF-8"))).transpose(),
        _ => Err(refuse("is given twice")),
    }
}
