//! What every adapter must do, over real HTTP on loopback. Rules of time run in process on a paused clock.

/// Makes a test of each function for each platform. A function takes the [`Rig`](rig::Rig) that `$rig` makes.
macro_rules! on_every_platform {
    ($attribute:meta, $rig:ident: $($test:ident),+ $(,)?) => {$(
        mod $test {
            on_every_platform!(@ $attribute, $rig, $test: telegram discord slack whatsapp signal matrix msteams feishu);
        }
    )+};
    (@ $attribute:meta, $rig:ident, $test:ident: $($platform:ident)+) => {$(
        #[$attribute]
        async fn $platform() {
            super::$test(crate::rig::Rig::$rig(stringify!($platform)).await).await;
        }
    )+};
}

/// The same, for the platforms that are listed.
macro_rules! on_platforms {
    ($attribute:meta, $rig:ident, $platforms:tt: $($test:ident),+ $(,)?) => {$(
        on_platforms!(@ $attribute, $rig, $test, $platforms);
    )+};
    (@ $attribute:meta, $rig:ident, $test:ident, [$($platform:ident)+]) => {
        mod $test {
            on_every_platform!(@ $attribute, $rig, $test: $($platform)+);
        }
    };
}

mod answers;
mod any_platform;
mod buttons;
mod credentials;
mod faults;
mod feishu;
mod feishu_sdk;
mod inbound;
mod listener;
mod logs;
mod msteams;
mod notifying;
mod outbound;
mod recording;
mod rich;
mod rig;
mod slack_blocks;
mod slack_cards;
mod sources;
mod strictness;
mod timing;
mod unusual_messages;
mod users_files;
mod users_messages;
mod what_users_send;
mod whole_inbox;
