//! The delay's rules, on a paused clock.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use actix::{Actor, AsyncContext, Context, Handler, System, WeakRecipient};
use tokio::time::{Instant, sleep};
use tutur_chunker::{Block, Confirmation, Envelope};
use tutur_delay::{Delay, DelayActor, DelayConfig};

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Notes what arrives and when. It confirms a block after `latency`, as failed if its text is `bad`.
struct Chat {
    opened: Instant,
    seen: Rc<RefCell<Vec<String>>>,
    latency: Option<Duration>,
    delay: WeakRecipient<Confirmation>,
}

impl Actor for Chat {
    type Context = Context<Self>;
}

impl Handler<Envelope<u8>> for Chat {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<u8>, context: &mut Self::Context) {
        let at = self.opened.elapsed().as_millis();
        let Envelope::Block(block) = envelope else {
            return self.seen.borrow_mut().push(format!("{envelope:?}@{at}"));
        };
        self.seen.borrow_mut().push(format!("{}@{at}", block.text()));
        let confirmation = match block.text() {
            "bad" => Confirmation::failed(0, block.source()),
            _ => Confirmation::delivered(0, block.source(), Vec::new()),
        };
        if let (Some(latency), Some(delay)) = (self.latency, self.delay.upgrade()) {
            context.run_later(latency, move |_, _| delay.do_send(confirmation));
        }
    }
}

/// Plays a script of words: a number waits that many milliseconds, `|` is a barrier, `.` a text end, `!` a discard,
/// `$` the end, `'x` plain text and any other a block. The address is dropped ten seconds after the last word.
fn play(config: DelayConfig, latency: Option<Duration>, script: &str) -> String {
    let seen = Rc::new(RefCell::new(Vec::new()));
    let system = System::with_tokio_rt(|| {
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
    });
    system.block_on(async {
        let delay = DelayActor::create(|context| {
            let delay = context.address().downgrade().recipient();
            let chat = Chat { opened: Instant::now(), seen: seen.clone(), latency, delay };
            DelayActor::new(config, 1, chat.start().recipient())
        });
        for word in script.split(' ') {
            match word {
                "|" => delay.do_send(Envelope::Barrier(0)),
                "." => delay.do_send(Envelope::TextEnd),
                "!" => delay.do_send(Envelope::Discard),
                "$" => delay.do_send(Envelope::End),
                _ if let Some(text) = word.strip_prefix('\'') => delay.do_send(Envelope::Text(text.to_owned())),
                _ if let Ok(wait) = word.parse() => sleep(ms(wait)).await,
                _ => delay.do_send(Envelope::Block(Block::new(word))),
            }
        }
        sleep(ms(10_000)).await;
        drop(delay);
        sleep(ms(1)).await;
    });
    seen.take().join(" ")
}

fn fixed() -> DelayConfig {
    DelayConfig::custom(ms(700), ms(700)).unwrap()
}

fn confirmed_at_once(script: &str) -> String {
    play(fixed(), Some(ms(0)), script)
}

#[test]
fn every_block_but_the_first_is_paused() {
    assert_eq!(confirmed_at_once("a b c $"), "a@0 b@700 c@1400 End@1400");
}

#[test]
fn the_pause_counts_from_the_confirmation_delivered_or_failed() {
    assert_eq!(play(fixed(), Some(ms(1000)), "a bad c"), "a@0 bad@1700 c@3400");
}

#[test]
fn time_already_passed_counts_toward_the_pause() {
    assert_eq!(confirmed_at_once("a 500 b 2000 c"), "a@0 b@700 c@2500");
}

#[test]
fn barriers_and_the_end_are_not_paused_and_do_not_overtake() {
    let log = play(fixed(), Some(ms(100)), "| a | b . | $");
    assert_eq!(log, "Barrier(0)@0 a@0 Barrier(0)@0 b@800 TextEnd@800 Barrier(0)@800 End@800");
}

#[test]
fn nothing_follows_the_end() {
    assert_eq!(confirmed_at_once("a $ 5 b"), "a@0 End@0");
}

#[test]
fn discard_drops_the_waiting_blocks_at_once_and_keeps_the_pause() {
    assert_eq!(confirmed_at_once("a b . c 100 ! | d"), "a@0 Discard@100 Barrier(0)@100 d@700");
}

#[test]
fn discard_spares_what_is_before_the_last_barrier() {
    assert_eq!(confirmed_at_once("a b | c ! d"), "a@0 b@700 Barrier(0)@700 Discard@700 d@1400");
}

#[test]
fn text_is_a_block_of_its_own() {
    assert_eq!(confirmed_at_once("'a ' 'b"), "a@0 b@700");
}

#[test]
fn it_can_run_without_confirmations_and_then_ignores_them() {
    for latency in [None, Some(ms(300))] {
        assert_eq!(play(fixed().without_confirmations(), latency, "a b c $"), "a@0 b@700 c@1400 End@1400");
    }
}

#[test]
fn an_unconfirmed_block_holds_the_rest_until_the_address_is_dropped() {
    assert_eq!(play(fixed(), None, "a b $"), "a@0 b@10000 End@10000");
}

fn pauses(config: DelayConfig, seed: u64) -> Vec<Duration> {
    let mut delay = Delay::<()>::new(config, seed);
    let mut now = std::time::Instant::now();
    delay.handle_envelope(Envelope::Block(Block::new("a")));
    let next_pause = |_| {
        delay.handle_envelope(Envelope::Block(Block::new("a")));
        delay.poll_envelope(now).unwrap();
        delay.handle_confirmation(now);
        let pause = delay.deadline().unwrap() - now;
        now += pause;
        pause
    };
    (0..4000).map(next_pause).collect()
}

#[test]
fn natural_pauses_are_uniform_from_800_to_2500_ms() {
    let mut quarters = [0; 4];
    for pause in pauses(DelayConfig::natural(), 7) {
        assert!((ms(800)..=ms(2500)).contains(&pause), "{pause:?}");
        quarters[(pause.as_millis() as usize - 800) / 425] += 1;
    }
    assert!(quarters.iter().all(|count| (900..1100).contains(count)), "{quarters:?}");
}

#[test]
fn the_seed_fixes_the_pauses() {
    let config = DelayConfig::custom(ms(0), ms(50)).unwrap();
    assert_eq!(pauses(config, 1), pauses(config, 1));
    assert_ne!(pauses(config, 1), pauses(config, 2));
}

#[test]
fn an_unusable_range_is_refused() {
    let refusal = |min, max| DelayConfig::custom(ms(min), ms(max)).unwrap_err().to_string();
    assert_eq!(refusal(900, 300), "minMs (900) is above maxMs (300)");
    assert_eq!(refusal(0, 86_400_001), "maxMs (86400001) is more than a day");
}
