//! From a request to its answer, with whatever fault is due.

use super::action::{Action, Refusal};
use super::server::{Reply, Route};
use super::{CallOutcome, Fault, Simulator, received::Received};
use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use std::time::Duration;
use tokio::time::{Instant, sleep};
use tutur_transport::{Chunks, Duplex, Lost, Request, Wire};

const SOCKET_BUFFER: usize = 64 << 10;

fn refused() -> Lost {
    Lost::Unsent("connection refused".to_owned())
}

pub(super) fn dropped() -> Lost {
    Lost::Unanswered("connection closed".to_owned())
}

#[async_trait]
impl Wire for Simulator {
    async fn exchange(&self, request: Request) -> Result<http::Response<Chunks>, Lost> {
        let url = request.url().clone();
        let (head, body) = request.encode().await?.into_parts();
        self.answer(Received::new(head.method, url, head.headers, body, Duration::ZERO)).await
    }

    async fn upgrade(&self, request: Request) -> Result<Box<dyn Duplex>, Lost> {
        let session = self.session(request.url()).ok_or_else(refused)?;
        let (client, server) = tokio::io::duplex(SOCKET_BUFFER);
        tokio::spawn(self.clone().serve_socket(server, session));
        Ok(Box::new(client))
    }
}

impl Simulator {
    pub(super) fn is_down(&self) -> bool {
        Instant::now() < self.world().down_until
    }

    pub(super) async fn answer(&self, request: Received) -> Result<http::Response<Chunks>, Lost> {
        self.0.request_observers.show(&request);
        let server = self.0.server;
        let route = server.route(&request, &mut self.world());
        let authorized = server.is_authorized(&request);
        let reply = match route {
            Route::Act(mut action) => {
                action.broken_rule = if authorized { action.broken_rule } else { Some(Refusal::Unauthorized) };
                self.act(&request, &action).await?
            }
            _ if self.is_down() => return Err(refused()),
            _ if !authorized => server.refuse(None, &Refusal::Unauthorized),
            Route::Refuse(refusal) => server.refuse(None, &refusal),
            Route::Reply(reply) => reply,
            Route::Change(change) => self.change(change),
            Route::Poll { from, wait } => {
                let position = self.world().feed.first + from;
                server.batch(&self.poll(from, wait).await?, position)
            }
            Route::Events(name) => return Ok(http::Response::new(self.events(name))),
        };
        Ok(reply.map(|body| stream::iter([Ok(body)]).boxed()))
    }

    async fn act(&self, request: &Received, action: &Action) -> Result<Reply, Lost> {
        let (server, rules) = (self.0.server, self.rules());
        let mut call = action.record(self.started().elapsed(), request.body_text());
        let fault = if self.is_down() { Some(Fault::Refused) } else { self.faults().next(&call) };
        let fault = fault.filter(|fault| match fault {
            Fault::Markup => (rules.may_refuse_markup)(action),
            Fault::MayNotAttach => action.message.attachment.is_some(),
            Fault::TooLong => action.message.text.chars().count() >= 40,
            Fault::Moved => rules.groups_move && (rules.is_group)(&action.chat),
            _ => true,
        });
        if let Some(Fault::Delayed(time)) = fault {
            sleep(time).await;
        }
        let answer = self.change(|world| {
            let result = match fault {
                Some(Fault::Status(_) | Fault::Refused | Fault::Hang | Fault::Dropped) => None,
                Some(Fault::Markup) => Some(Err(Refusal::Markup("injected".to_owned()))),
                Some(Fault::MayNotAttach) => Some(Err(Refusal::MayNotAttach)),
                Some(Fault::TooLong) => Some(Err(Refusal::TooLong)),
                Some(Fault::RateLimited(wait)) => {
                    world
                        .chat(&action.chat)
                        .holds
                        .extend(rules.names_waits.then(|| (action.kind, Instant::now() + wait)));
                    Some(Err(Refusal::RateLimited(wait)))
                }
                _ => {
                    match fault {
                        Some(Fault::Blocked) => world.chat(&action.chat).closed = Some(Refusal::Blocked),
                        Some(Fault::ChatGone) => world.chat(&action.chat).closed = Some(Refusal::ChatNotFound),
                        Some(Fault::Moved) => {
                            world.chat(&action.chat).closed.get_or_insert(Refusal::Moved(format!("{}0", action.chat)));
                        }
                        Some(Fault::ExpireStreams) => world.expire_streams(),
                        _ => {}
                    }
                    Some(world.apply(action, request.grace))
                }
            };
            call.outcome = match (fault, &result) {
                (Some(fault), _) => CallOutcome::Fault(fault),
                (_, Some(Ok(done))) if done.repeated => CallOutcome::Unchanged,
                (_, Some(Err(Refusal::NotModified))) => CallOutcome::Unchanged,
                (_, Some(Err(Refusal::RateLimited(_)))) => CallOutcome::RateLimited,
                (_, Some(Err(refusal))) => CallOutcome::Refused(format!("{refusal:?}")),
                _ => CallOutcome::Ok,
            };
            if let Some(Ok(done)) = &result {
                call.message = Some(done.id.clone()).filter(|id| !id.is_empty());
            }
            world.calls.push(call);
            result.map(|result| match result {
                Ok(done) => server.confirm(action, &done, world),
                Err(refusal) => server.refuse(Some(action), &refusal),
            })
        });
        match fault {
            Some(Fault::Status(status)) => return Ok(super::server::reply(status, "<html>failure</html>")),
            Some(Fault::Refused) => return Err(refused()),
            Some(Fault::StoredThenDropped) => return Err(dropped()),
            Some(Fault::Restart) => return server.restarting().ok_or_else(dropped),
            Some(Fault::Hang) => std::future::pending().await,
            Some(Fault::Slow(time)) => sleep(time).await,
            _ => {}
        }
        answer.ok_or_else(dropped)
    }
}
