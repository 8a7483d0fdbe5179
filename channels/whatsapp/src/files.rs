//! The type and the name under which an attachment goes to Meta.

use percent_encoding::percent_decode_str;
use tutur_channel_core::MediaSource;

/// An upload of any other type is refused.
const TYPES: [&str; 18] = [
    "application/msword",
    "application/pdf",
    "application/vnd.ms-excel",
    "application/vnd.ms-powerpoint",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "audio/aac",
    "audio/amr",
    "audio/mp4",
    "audio/mpeg",
    "audio/ogg",
    "image/jpeg",
    "image/png",
    "image/webp",
    "text/plain",
    "video/3gpp",
    "video/mp4",
];

/// A file of a type that Meta does not list goes as a plain document. The reader's app opens it by its name.
pub(crate) fn mime_type(media: &MediaSource) -> &'static str {
    match media.mime_type() {
        "audio/m4a" => "audio/mp4",
        listed if TYPES.contains(&listed) => listed,
        _ => "text/plain",
    }
}

/// The last part of the URL's path. Without a name, the document shows as "Untitled".
pub(crate) fn name_in(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok()?;
    let last = url.path_segments()?.rfind(|segment| !segment.is_empty())?;
    Some(percent_decode_str(last).decode_utf8_lossy().into_owned())
}
