//! The platforms' dialects.
//!
//! `mask` hides what only looks like Markdown, `parse` reads the rest into a `Document`, and `layout` and `inline`
//! write that out through a platform's `Markup`.

mod document;
mod inline;
mod layout;
mod markup;
mod mask;
mod parse;
mod table;

#[cfg(feature = "discord")]
mod discord;
#[cfg(any(feature = "telegram", feature = "slack", feature = "matrix"))]
mod html;
#[cfg(feature = "matrix")]
mod matrix;
#[cfg(any(feature = "telegram", feature = "discord", feature = "matrix"))]
mod pings;
#[cfg(any(feature = "slack", feature = "whatsapp"))]
mod sigils;
#[cfg(feature = "signal")]
mod signal;
#[cfg(feature = "slack")]
mod slack;
#[cfg(feature = "telegram")]
mod telegram;
#[cfg(feature = "whatsapp")]
mod whatsapp;

#[cfg(feature = "discord")]
pub(crate) use discord::DiscordMarkdown;
#[cfg(feature = "matrix")]
pub(crate) use matrix::MatrixHtml;
#[cfg(feature = "signal")]
pub(crate) use signal::SignalText;
#[cfg(feature = "slack")]
pub(crate) use slack::SlackMrkdwn;
#[cfg(feature = "telegram")]
pub(crate) use telegram::TelegramHtml;
#[cfg(feature = "whatsapp")]
pub(crate) use whatsapp::WhatsAppMarkup;

#[cfg(test)]
mod tests;
