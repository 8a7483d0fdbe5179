//! The platforms' dialects.

#[cfg(feature = "discord")]
mod discord;
#[cfg(feature = "matrix")]
mod matrix;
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
