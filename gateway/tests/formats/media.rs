//! Media events, and which files they may read.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tutur::DecodeErrorKind::{self, BadInput, ForbiddenPath, TooLarge};
use tutur::{Decoder, Event, Format, MediaPaths};
use tutur_channels::Media;

/// Decodes one media event, with attachments limited to four bytes.
fn attach(paths: &MediaPaths, mut fields: Value) -> Result<Media, DecodeErrorKind> {
    fields["type"] = "media".into();
    let decoder = || Decoder::new(Format::Events).with_media_paths(paths.clone()).with_media_limit(4);
    let (events, result) = crate::decode_with(decoder, fields.to_string());
    result.map_err(|error| error.kind())?;
    let [Event::Media(media)] = &events[..] else { panic!("{events:?}") };
    Ok(media.clone())
}

fn attach_file(paths: &MediaPaths, path: &Path) -> Result<Media, DecodeErrorKind> {
    attach(paths, json!({ "path": path }))
}

#[test]
fn urls_and_data() {
    let url = "http://127.0.0.1/a.png";
    for (fields, expected) in [
        (json!({ "url": url, "caption": "A" }), Ok(Media::url(url).with_caption("A"))),
        (json!({ "data": "cGVhcg==", "name": "a.txt" }), Ok(Media::file("a.txt", "pear"))),
        (json!({ "data": "cGVhcg", "name": "a.txt" }), Ok(Media::file("a.txt", "pear"))),
        (json!({ "data": "cGVhcnM=", "name": "a.txt" }), Err(TooLarge)),
        (json!({ "data": "cGVhcg==" }), Err(BadInput)),
        (json!({ "data": "!!!!", "name": "a.txt" }), Err(BadInput)),
        (json!({ "url": "file:///a.png" }), Err(BadInput)),
        (json!({ "url": url, "path": "a.png" }), Err(BadInput)),
        (json!({}), Err(BadInput)),
    ] {
        assert_eq!(attach(&MediaPaths::Refused, fields), expected);
    }
}

#[test]
fn paths_follow_the_policy() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("root")).unwrap();
    fs::create_dir(at("root2")).unwrap();
    for (name, content) in [("root/a.txt", "pear"), ("root/big.txt", "pears"), ("root2/a.txt", "pear")] {
        fs::write(at(name), content).unwrap();
    }
    let pear = Ok(Media::file("a.txt", "pear"));
    let under = MediaPaths::Under(vec![at("gone"), at("root")]);
    for (paths, name, expected) in [
        (&MediaPaths::default(), "root/a.txt", Err(ForbiddenPath)),
        (&MediaPaths::Under(Vec::new()), "root/a.txt", Err(ForbiddenPath)),
        (&MediaPaths::Any, "root2/a.txt", pear.clone()),
        (&MediaPaths::Any, "missing", Err(BadInput)),
        (&under, "root/a.txt", pear.clone()),
        (&under, "root2/a.txt", Err(ForbiddenPath)),
        (&under, "root/../root2/a.txt", Err(ForbiddenPath)),
        (&under, "missing", Err(ForbiddenPath)),
        (&under, "root/big.txt", Err(TooLarge)),
        (&under, "root", Err(BadInput)),
    ] {
        assert_eq!(attach_file(paths, &at(name)), expected, "{name}");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(at("root2/a.txt"), at("root/link")).unwrap();
        assert_eq!(attach_file(&under, &at("root/link")), Err(ForbiddenPath));
        std::os::unix::fs::symlink(at("root"), at("alias")).unwrap();
        assert_eq!(attach_file(&MediaPaths::Under(vec![at("alias")]), &at("root/a.txt")), pear);
    }
}
