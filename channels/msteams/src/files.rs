//! Pictures and files, both ways.
//!
//! A picture shows in any chat. Any other file can only be offered, in a one-to-one chat: it waits in the account's
//! notes until the user allows it, and then goes to their OneDrive.

use crate::wire::{Attachment, Consent, Content, FileInfo, Offer, Offered, Posted};
use crate::{Teams, is_personal, waiting_files};
use base64::prelude::{BASE64_STANDARD, Engine};
use tutur_channel_core::http::{HeaderValue, Method, header::CONTENT_RANGE};
use tutur_channel_core::{Ack, Address, Bytes, Failure, FailureKind, IncomingFile, MediaSource, Outcome, Outgoing};
use tutur_transport::{Request, classify};
use url::Url;

const PICTURE_TYPES: [&str; 3] = ["image/png", "image/jpeg", "image/gif"];
const LARGEST_PICTURE: usize = 1 << 20;
/// It has to be uploaded in the few seconds that Teams waits for a webhook's response.
const LARGEST_FILE: usize = 4 << 20;
/// Their addresses hold their own credentials, so the bot's token never goes there.
const FILE_HOSTS: &[&str] = &[".sharepoint.com"];
/// Starts the reference of a picture that needs the bot's token. The address and the chat follow, after spaces.
const PASTED: &str = "pasted ";

pub(crate) fn pasted_reference(url: &Url, chat: &str) -> String {
    format!("{PASTED}{url} {chat}")
}

impl Teams {
    pub(crate) async fn attach(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        if message.buttons.is_some_and(|buttons| !buttons.is_empty()) {
            return Err(Failure::unsupported("put buttons under a file"));
        }
        let content_type = media.mime_type();
        let is_picture = !message.as_file && PICTURE_TYPES.contains(&content_type);
        let (name, content_url) = match media {
            MediaSource::Url(url) if is_picture && url.starts_with("https://") => (None, url.clone()),
            MediaSource::File { name, data } if is_picture && data.len() <= LARGEST_PICTURE => {
                (Some(name.as_str()), format!("data:{content_type};base64,{}", BASE64_STANDARD.encode(data)))
            }
            MediaSource::File { name, data } => return self.offer(name, data, message).await,
            _ => return Err(Failure::unsupported("attach a URL that is no PNG, JPEG or GIF at an HTTPS address")),
        };
        let mut activity = self.message(message);
        activity.attachments = vec![Attachment { content_type, content_url: Some(content_url), name, content: None }];
        let answer = self.post(message.address, &activity).await?;
        // Teams names no id if it makes two messages of the caption and the picture.
        Ok(answer.json().map_or_else(Ack::done, |Posted { id }| Ack::message(id)))
    }

    async fn offer(&self, name: &str, data: &Bytes, message: Outgoing<'_>) -> Outcome {
        let (address, refuse) = (message.address, |kind, why| Err(self.api.failure(kind, why, "")));
        if !is_personal(address.chat()) {
            return refuse(FailureKind::Unsupported, "a group or channel takes only a PNG, JPEG or GIF of up to 1 MiB");
        }
        let Some(notes) = self.notes() else {
            return refuse(
                FailureKind::Unsupported,
                "a file needs a gateway with an outbox, where it waits for the user",
            );
        };
        if data.is_empty() || data.len() > LARGEST_FILE {
            return refuse(FailureKind::Media, "a file must not be empty, or have more than 4 MiB");
        }
        if !message.content.text().is_empty() {
            return refuse(FailureKind::TooLong, "a file has no room for a caption");
        }
        self.waiting_files.add(&*notes, &waiting_files::key(address.chat(), message.key), data).await?;
        let context = || Offered { file: message.key.to_owned() };
        let offer = Offer {
            description: name,
            size_in_bytes: data.len(),
            accept_context: context(),
            decline_context: context(),
        };
        let card = Attachment::card("application/vnd.microsoft.teams.card.file.consent", Content::Offer(offer));
        let mut activity = self.activity("message", address);
        activity.attachments.push(Attachment { name: Some(name), ..card });
        let Posted { id } = self.api.read(&self.post(address, &activity).await?)?;
        Ok(Ack::message(id))
    }

    /// Uploads a file that the user has allowed, and shows where it is. After a failure they can allow it again.
    pub(crate) async fn take_consent(&self, address: &Address, consent: &Consent) -> Result<(), Failure> {
        let gone = || self.api.failure(FailureKind::Permanent("refused"), "the file is no longer on offer", "");
        let (notes, key) = (self.notes().ok_or_else(gone)?, waiting_files::key(address.chat(), &consent.context.file));
        if let Some(slot) = consent.upload_info.as_ref().filter(|_| consent.action == "accept") {
            let data = self.waiting_files.read(&*notes, &key).await?.ok_or_else(gone)?;
            let range = format!("bytes 0-{}/{}", data.len().saturating_sub(1), data.len());
            let request = Request::new(Method::PUT, self.api.file_request(&slot.upload_url, FILE_HOSTS)?.url().clone())
                .header(CONTENT_RANGE, HeaderValue::try_from(range).map_err(|_| gone())?)
                .bytes("application/octet-stream", data);
            let answer = self.api.call(request).await?;
            if !answer.is_success() {
                return Err(classify::upload(self.api.by_status(&answer, "from OneDrive")));
            }
            let info = FileInfo { unique_id: &slot.unique_id, file_type: &slot.file_type };
            let card = Attachment::card("application/vnd.microsoft.teams.card.file.info", Content::File(info));
            let mut activity = self.activity("message", address);
            activity.attachments.push(Attachment {
                name: Some(&slot.name),
                content_url: Some(slot.content_url.clone()),
                ..card
            });
            self.post(address, &activity).await?;
        }
        self.waiting_files.remove(&*notes, &key).await
    }

    pub(crate) async fn fetch(&self, file: &IncomingFile, limit: usize) -> Result<Bytes, Failure> {
        let request = match file.reference().strip_prefix(PASTED).and_then(|rest| rest.split_once(' ')) {
            Some((url, chat)) => {
                let service = self.service_url(chat).await?;
                let Some(url) = Url::parse(url).ok().filter(|url| url.origin() == service.origin()) else {
                    let why = "the picture is not at the chat's service URL, so it stays there";
                    return Err(self.api.failure(FailureKind::Permanent("refused"), why, ""));
                };
                Request::new(Method::GET, url).authorization(&self.sign_in.header().await?)
            }
            None => self.api.file_request(file.reference(), FILE_HOSTS)?,
        };
        self.api.file_of(self.api.download(request, FILE_HOSTS, limit).await?)
    }
}
