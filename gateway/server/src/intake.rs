//! Feeds one request's body into a reply.

use super::Gateway;
use super::body::Body;
use super::refusal::Refusal;
use super::request::Post;
use actix_web::web::Payload;
use std::pin::pin;
use std::time::Duration;
use tutur_engine::{Error, ErrorKind, InputQueue, OpenOptions, Reply, ReplyOptions, Status, Ticket};
use tutur_streams::Format;

/// How long the body's first event is awaited before the reply is opened, and typing shown, without it.
const FIRST_EVENT_WAIT: Duration = Duration::from_millis(50);

/// What a request that was not refused is answered with.
pub(super) enum Taken {
    /// Its whole body is on disk.
    Stored(Ticket),
    /// The receipt, once there is one.
    Open(Ticket),
}

/// Runs until the input has ended, which is mostly before delivery has.
pub(super) async fn take(gateway: &Gateway, post: Post, payload: Payload) -> Result<Taken, Refusal> {
    let engine = &gateway.engine;
    let mut body = check(gateway, &post, payload)?;
    if post.may_lack_format {
        gateway.format_hint.log();
    }
    let first_event = async {
        while !body.has_events() && body.ending().is_none() {
            body.advance().await;
        }
    };
    let _ = tokio::time::timeout(FIRST_EVENT_WAIT, first_event).await;
    let wrong_from_the_start = body.ending().and_then(Result::err).filter(|_| !body.has_events());

    let open = async {
        let (mut options, mut key_lock) = (ReplyOptions::default(), None);
        if let Some(key) = &post.key {
            (options, key_lock) = (options.with_id(key), Some(gateway.keys.lock(key).await));
        }
        if let Some(fault) = wrong_from_the_start
            && !is_repeat(gateway, &post).await?
        {
            return Err(fault);
        }
        let options = OpenOptions { reply: options, on_this_thread: true, ..OpenOptions::default() };
        Ok((engine.open(post.agent.as_deref(), post.target.clone(), options).await?, key_lock))
    };
    let (reply, _key_lock) = body.reading_ahead(Box::pin(open)).await?;

    let ticket = reply.ticket();
    let input = InputQueue::of(&ticket);
    let fed = if reply.is_repeat() { Ok(input.is_whole()) } else { feed(&reply, &mut body).await };
    drop(body);
    match fed {
        Ok(true) if !post.wait => match reply.hand_over().await {
            Ok(ticket) => return Ok(Taken::Stored(ticket)),
            Err(error) if ticket.receipt().await.status() == Status::Failed => return Err(error.into()),
            Err(_) => {}
        },
        Ok(_) => drop(reply.finish()),
        // A failed reply leaves its key free, which is so once it has its receipt.
        Err(fault) if input.is_empty() => {
            input.fail(&fault);
            ticket.receipt().await;
            return Err(fault.into());
        }
        Err(fault) => drop(input.interrupt(fault)),
    }
    Ok(Taken::Open(ticket))
}

/// Refuses what the request's head shows to be wrong.
fn check(gateway: &Gateway, post: &Post, payload: Payload) -> Result<Body, Refusal> {
    let setup = gateway.engine.setup();
    let config = setup.config.gateway();
    setup.account(post.target.channel(), post.target.account())?;
    if let Some(agent) = &post.agent {
        setup.config.agent(agent).map_err(Error::from)?;
    }
    if !post.wait && !gateway.has_outbox {
        return Err(Refusal::bad_request("`wait=false` needs the outbox, and this gateway runs with --no-outbox"));
    }
    // In the other formats, the size of the body does not tell that of its text.
    let limit = config.limits.reply_bytes;
    if let Some(length) = post.length.filter(|&length| post.format == Format::Text && length > limit as u64) {
        let message = format!("the body has {length} bytes; the limit in gateway.limits.replyBytes is {limit}");
        return Err(Error::new(ErrorKind::TooLarge, message).into());
    }
    Ok(Body::new(payload, post.format, config, gateway.engine.memory().clone()))
}

async fn is_repeat(gateway: &Gateway, post: &Post) -> Result<bool, Error> {
    let Some(key) = &post.key else { return Ok(false) };
    Ok(gateway.engine.receipt(key).await?.is_some_and(|first| first.status() != Status::Failed))
}

/// Gives whether the reply took the whole body. It does not if it is cancelled, fails or times out first.
async fn feed(reply: &Reply, body: &mut Body) -> Result<bool, Error> {
    let ticket = reply.ticket();
    let mut ended = pin!(ticket.receipt());
    loop {
        let pushed = match body.has_events() {
            true => body.take_events().try_for_each(|event| reply.push(event)),
            // A keep-alive is no event, but it shows that the producer is there.
            false => reply.push_text(""),
        };
        match pushed {
            Err(error) if error.kind() == ErrorKind::Ended => return Ok(false),
            pushed => pushed?,
        }
        if let Some(ending) = body.ending() {
            return ending.map(|()| true);
        }
        // A body that has come already is read without any wait, and other requests share this thread.
        if body.needs_pause() {
            tokio::task::yield_now().await;
        }
        tokio::select! {
            biased;
            () = body.advance() => {}
            _ = &mut ended => return Ok(false),
        }
    }
}
