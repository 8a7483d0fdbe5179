//! A platform of one's own, with credentials, two accounts and a webhook. A built-in platform is made the same way.

use std::sync::Arc;
use tutur::channels::{
    Ack, Address, Bytes, Channel, CredentialKey, Credentials, Failure, FailureKind, Incoming, Outcome, Outgoing,
    Platform, Profile, Transport, WebhookAnswer, async_trait, http,
};
use tutur::{Config, Target, Tutur};

const INTERCOM: Platform = Platform::new(
    "intercom",
    &[CredentialKey::plain("building", "INTERCOM_BUILDING"), CredentialKey::secret("key", "INTERCOM_KEY")],
    profile,
    connect,
);

fn profile() -> Profile {
    let mut profile = Profile::default();
    profile.text_limit = 200;
    profile.webhooks = true;
    profile
}

/// Called once for each account.
fn connect(credentials: &Credentials, _: Transport) -> Result<Arc<dyn Channel>, Failure> {
    let setting = |name| credentials.get(name).unwrap_or_default().to_owned();
    Ok(Arc::new(Intercom { building: setting("building"), key: setting("key") }))
}

struct Intercom {
    building: String,
    key: String,
}

#[async_trait]
impl Channel for Intercom {
    fn profile(&self) -> Profile {
        profile()
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        // A real platform would be called here.
        println!("{}, {}: {}", self.building, message.address.chat(), message.content.text());
        Ok(Ack::message(message.key))
    }

    async fn handle_webhook(&self, request: http::Request<Bytes>) -> Result<WebhookAnswer, Failure> {
        let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        // A real platform signs its requests. Compare a signature in constant time.
        if header("x-key") != self.key {
            return Err(Failure::new(FailureKind::Permanent("unauthorized"), "the webhook's key is wrong"));
        }
        let text = String::from_utf8_lossy(request.body());
        let message = Incoming::new(header("x-id"), Address::new(header("x-flat")), header("x-flat"), &text);
        Ok(WebhookAnswer::new(http::Response::default(), vec![message]))
    }
}

const CONFIG: &str = "{ channels: { intercom: { accounts: {
    north: { building: 'North House', key: 'first' },
    south: { building: 'South House', key: 'second' },
} } } }";

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tutur = Tutur::start(Config::from_json5_with(CONFIG, &[INTERCOM])?)?;

    for (account, key) in [("north", "first"), ("south", "second"), ("south", "first")] {
        // Your web server would receive this request.
        let request = http::Request::post("/").header("x-key", key).header("x-id", "1").header("x-flat", "flat-4");
        let request = request.body(Bytes::from("Is the lift working?"))?;
        match tutur.channel("intercom", Some(account))?.handle_webhook(request).await {
            Err(failure) => println!("{account}: {failure}"),
            Ok(answer) => {
                for message in answer.messages {
                    let target = Target::at("intercom", message.address().clone()).with_account(account);
                    let reply = tutur.open(target).await?;
                    reply.push(format!("You asked: {} It is.", message.text()))?;
                    println!("{account}: {}", reply.finish().await);
                }
            }
        }
    }
    Ok(())
}
