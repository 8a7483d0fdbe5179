//! The work of fitting, counted as what the dialect is asked to render.

use std::cell::Cell;
use tutur_channel_core::{Dialect, RenderOptions, Rendered};
use tutur_render::{Fitter, parse, utf16_len};

const LIMIT: usize = 500;

thread_local! {
    static RENDERED_BYTES: Cell<usize> = const { Cell::new(0) };
}

struct Counted;

impl Dialect for Counted {
    fn render(&self, markdown: &str, options: RenderOptions) -> Rendered {
        RENDERED_BYTES.set(RENDERED_BYTES.get() + markdown.len());
        let text = parse(markdown, options.tables).plain_text();
        let size = utf16_len(&text);
        Rendered::new(text, size)
    }
}

fn fitters() -> [Fitter; 2] {
    [Fitter::new(&Counted, LIMIT), Fitter::new(&Counted, LIMIT).with_max_lines(Some(17))]
}

/// Texts of about `bytes`, each in one shape throughout.
fn shapes(bytes: usize) -> Vec<String> {
    let wide_head = format!("{}|\n{}|\n", "|a".repeat(50), "|-".repeat(50));
    let shapes = [
        ("", "w\n"),
        ("", "word and "),
        ("", "- an item\n"),
        ("", "[w]("),
        ("```js\n", "call(1);\n"),
        ("|a|b|\n|-|-|\n", "|c|d|\n"),
        (&wide_head, "|w\n"),
    ];
    shapes.iter().map(|(head, unit)| format!("{head}{}", unit.repeat(bytes / unit.len()))).collect()
}

#[test]
fn a_step_renders_a_few_messages_at_most_however_long_the_text() {
    for fitter in fitters() {
        for text in shapes(1_000_000) {
            RENDERED_BYTES.set(0);
            let mut steps = fitter.steps(&text, 0);
            for _ in 0..20 {
                assert!(steps.next().is_some());
                let rendered = RENDERED_BYTES.take();
                assert!(rendered <= 10 * LIMIT, "{rendered} bytes in a step of {:?}", &text[..20]);
            }
        }
    }
}

#[test]
fn a_long_stretch_that_shows_nothing_takes_many_steps() {
    let text = format!("First{}Last", "\n".repeat(400_000));
    let steps: Vec<_> = fitters()[0].steps(&text, 0).collect();
    assert!(steps.len() > 20, "{} steps", steps.len());
    let pieces: Vec<_> = steps.into_iter().flatten().map(|((markdown, _), _)| markdown).collect();
    assert_eq!(pieces, ["First", "Last"]);
}

#[test]
fn what_was_delivered_is_passed_over_in_steps_without_rendering() {
    let text = format!("```js\n{}last();\n```", "call(1);\n".repeat(50_000));
    let mut steps = fitters()[0].steps(&text, text.find("\nlast").unwrap());
    assert!(steps.by_ref().take(20).all(|step| step.is_none()));
    assert_eq!(RENDERED_BYTES.get(), 0);
    let pieces: Vec<_> = steps.flatten().map(|((markdown, _), _)| markdown).collect();
    assert_eq!(pieces, ["```js\nlast();\n```"]);
}

#[test]
fn plain_shapes_are_rendered_less_than_twice_over() {
    for fitter in fitters() {
        for text in &shapes(20_000)[..4] {
            RENDERED_BYTES.set(0);
            fitter.cut(text);
            assert!(RENDERED_BYTES.get() < 2 * text.len(), "{} bytes for {:?}", RENDERED_BYTES.get(), &text[..20]);
        }
    }
}
