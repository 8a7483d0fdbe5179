//! The state machine alone. What a chat then shows is tested with the whole pipeline, in the `tutur` crate.

use std::time::{Duration, Instant};
use tutur_channels::{DeliveryOptions, Media, Parcel, Profile};
use tutur_chunker::Envelope;
use tutur_telegram_preview::{Activity, Preview, PreviewMode};

const SECOND: Duration = Duration::from_secs(1);

fn preview(mode: PreviewMode, limit: usize) -> Preview {
    Preview::new(mode, DeliveryOptions::new(&Profile::default()).fitter.with_limit(limit))
}

fn output(preview: &mut Preview, now: Instant) -> Vec<String> {
    let describe = |envelope| match envelope {
        Envelope::Barrier(Parcel::Frame(frame)) => format!("frame {}", frame.markdown()),
        Envelope::Block(page) => format!("page {}", page.text()),
        Envelope::Barrier(Parcel::Replace) => "replace".into(),
        Envelope::Barrier(Parcel::Media(_)) => "media".into(),
        _ => "other".into(),
    };
    std::iter::from_fn(|| preview.poll_output(now)).map(describe).collect()
}

#[test]
fn text_without_spaces_opens_at_thirty_characters() {
    let (mut preview, start) = (preview(PreviewMode::Partial, 4000), Instant::now());
    preview.handle_text(&"雨".repeat(30), start);
    assert_eq!(preview.deadline(), Some(start + SECOND));
    preview.handle_text("雨", start);
    assert_eq!(output(&mut preview, start), [format!("frame {}", "雨".repeat(31))]);
}

#[test]
fn the_interval_counts_from_when_the_chat_showed_the_frame() {
    let (mut preview, start) = (preview(PreviewMode::Partial, 4000), Instant::now());
    preview.handle_text("I saw one", start);
    assert_eq!(output(&mut preview, start + SECOND), ["frame I saw one"]);
    assert_eq!(preview.deadline(), None);
    preview.handle_text(" two", start + SECOND);
    assert_eq!(preview.deadline(), Some(start + 2 * SECOND));
    preview.handle_shown(start + SECOND * 3 / 2);
    assert_eq!(preview.deadline(), Some(start + SECOND * 5 / 2));
}

#[test]
fn a_full_page_is_sealed_and_its_fence_reopened_in_the_next_frame() {
    let (mut preview, start) = (preview(PreviewMode::Partial, 36), Instant::now());
    preview.handle_text("```js\nlet one = 1;\nlet two = 2;\nlet six = 6;\n", start);
    let expected = ["page ```js\nlet one = 1;\nlet two = 2;\n```", "frame ```js\nlet six = 6;\n```"];
    assert_eq!(output(&mut preview, start), expected);
}

#[test]
fn media_has_the_page_replaced() {
    let (mut preview, start) = (preview(PreviewMode::Partial, 4000), Instant::now());
    preview.handle_text("Here", start);
    preview.handle(Envelope::Barrier(Parcel::Media(Media::url("https://example.org/a.png"))), start);
    assert_eq!(output(&mut preview, start), ["replace", "page Here", "media"]);
    assert_eq!(preview.deadline(), None);
}

#[test]
fn reasoning_does_not_come_back_once_the_answer_has_begun() {
    let (mut preview, start) = (preview(PreviewMode::Partial, 4000), Instant::now());
    preview.handle_activity(&Activity::Reasoning("Let me\ncount".into()), start);
    assert_eq!(output(&mut preview, start + SECOND), ["frame > 💭 Let me count"]);
    preview.handle_text("Seven", start + SECOND);
    preview.handle_activity(&Activity::Reasoning(" again".into()), start + SECOND);
    assert_eq!(output(&mut preview, start + 2 * SECOND), ["frame Seven"]);
}

#[test]
fn when_off_text_is_held_to_the_end_and_what_was_delivered_is_passed_over() {
    let (mut preview, start) = (preview(PreviewMode::Off, 12), Instant::now());
    preview.resume_at("One two.".len());
    preview.handle_text("One two.\n\nThree four.\n\nFive.", start);
    assert_eq!((preview.deadline(), output(&mut preview, start + SECOND)), (None, vec![]));
    preview.handle(Envelope::End, start);
    assert_eq!(output(&mut preview, start), ["page Three four.", "page Five.", "other"]);
}

#[test]
fn a_first_frame_of_less_than_a_few_words_waits_five_seconds() {
    for (text, seconds) in
        [("I", 5), ("**Well, I", 5), ("1. - 2", 5), ("好的，我", 5), ("I think so", 1), ("好的，我来看看", 1)]
    {
        let (mut preview, start) = (preview(PreviewMode::Partial, 4000), Instant::now());
        text.chars().for_each(|c| preview.handle_text(&c.to_string(), start));
        assert_eq!(preview.deadline(), Some(start + seconds * SECOND), "{text}");
    }
}

#[test]
fn a_replay_shows_no_frame_and_the_next_starts_where_delivery_stood() {
    let (mut preview, start) = (preview(PreviewMode::Partial, 4000), Instant::now());
    let (delivered, shown) = ("An earlier message, long since delivered.", "A later one, which the chat shows in part");
    preview.resume_at(delivered.len());
    preview.replay_first(delivered.len() + shown.len() + 2);
    preview.handle_text(delivered, start);
    assert_eq!(output(&mut preview, start + SECOND), [""; 0]);
    preview.handle(Envelope::Barrier(Parcel::Break), start);
    preview.handle_text(shown, start);
    assert_eq!(output(&mut preview, start + SECOND), ["other"]);
    preview.handle_text(". ", start);
    assert_eq!(output(&mut preview, start + SECOND).concat().trim_end(), format!("frame {shown}."));
}
