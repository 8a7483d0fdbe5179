use super::layered;
use crate::{
    DeliveryPath::{Blocks, Final, Preview},
    Reasoning, StreamMode,
};

#[test]
fn a_reply_takes_the_first_path_that_applies() {
    let inherit = "blockStreamingDefault: true";
    for (channel, layers, expected) in [
        ("telegram", ["", "blockStreaming: true, streamMode: 'partial'", "", ""], Blocks),
        ("whatsapp", ["", "", "", "blockStreaming: 'on'"], Blocks),
        ("telegram", [inherit, "streamMode: 'partial'", "", ""], Preview),
        ("discord", [inherit, "", "streamMode: 'block'", ""], Preview),
        ("telegram", [inherit, "", "", ""], Blocks),
        ("telegram", [inherit, "streamMode: 'off'", "", ""], Blocks),
        ("discord", [inherit, "", "", ""], Final),
        ("telegram", [inherit, "blockStreaming: false", "", ""], Preview),
        ("telegram", ["", "blockStreaming: true", "blockStreaming: 'off'", ""], Preview),
        ("telegram", ["blockStreamingDefault: 'off'", "", "", ""], Preview),
        ("telegram", [inherit, "blockStreaming: false, streamMode: 'off'", "", ""], Final),
        ("telegram", ["", "streamMode: 'block'", "streamMode: 'off'", ""], Final),
        ("whatsapp", ["", "", "", "streamMode: 'partial'"], Final),
    ] {
        assert_eq!(layered(channel, layers).path, expected, "{channel} {layers:?}");
    }
}

#[test]
fn what_needs_a_preview_is_off_without_one() {
    let preview = "reasoning: 'stream', nativeStreaming: true, streamMode: 'partial'";
    let settings = layered("slack", ["", preview, "", "blockStreaming: true"]);
    assert_eq!(
        (settings.reasoning, settings.native_streaming, settings.stream_mode),
        (Reasoning::Off, false, StreamMode::Off)
    );
}
