//! What a reader sees, according to a parser that the chunker does not use.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// A visible character and the styles on it. In code, white space is visible.
pub(crate) type Glyph = (char, Vec<String>);

pub(crate) fn parse(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

/// The glyphs of `markdown`. The depth of a list item is not among its styles.
pub(crate) fn glyphs(markdown: &str) -> Vec<Glyph> {
    let mut glyphs = Vec::new();
    let mut styles: Vec<Option<String>> = Vec::new();
    let mut numbers = Vec::new();
    for event in parse(markdown) {
        let mut show = |text: &str, own: Option<&str>| {
            let mut on: Vec<String> = styles.iter().flatten().cloned().chain(own.map(String::from)).collect();
            on.sort();
            let code = on.iter().any(|style| style.starts_with("pre"));
            let lines = text.lines().filter(|line| !line.trim().is_empty());
            glyphs.extend(lines.flat_map(str::chars).filter(|c| code || !c.is_whitespace()).map(|c| (c, on.clone())));
        };
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => show(&text, None),
            Event::Code(text) => show(&text, Some("code")),
            Event::Start(tag) => {
                match (&tag, numbers.last_mut()) {
                    (Tag::List(first), _) => numbers.push(*first),
                    (Tag::Item, Some(Some(number))) => {
                        show(&format!("{}.", std::mem::replace(number, *number + 1)), None)
                    }
                    (Tag::Item, _) => show("•", None),
                    _ => {}
                }
                styles.push(style(&tag));
            }
            Event::End(tag) => {
                if matches!(tag, TagEnd::List(_)) {
                    numbers.pop();
                }
                styles.pop();
            }
            _ => {}
        }
    }
    glyphs
}

fn style(tag: &Tag) -> Option<String> {
    Some(match tag {
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) => format!("pre {language}"),
        Tag::CodeBlock(_) => "pre".into(),
        Tag::Link { dest_url, .. } => format!("link {dest_url}"),
        Tag::Paragraph | Tag::List(_) | Tag::Item | Tag::TableRow | Tag::TableCell => return None,
        Tag::Table(_) => "table".into(),
        other => format!("{other:?}"),
    })
}

pub(crate) fn has_style(glyph: &Glyph, prefix: &str) -> bool {
    glyph.1.iter().any(|style| style.starts_with(prefix))
}

/// Asserts that `blocks`, each parsed alone, read as `text` does, apart from repeated table headers.
pub(crate) fn assert_reads_the_same(text: &str, blocks: &[&str]) {
    let whole = glyphs(text);
    let mut rest = &whole[..];
    for block in blocks {
        let mut shown = glyphs(block);
        if rest.first().is_some_and(|next| has_style(next, "table") && !has_style(next, "TableHead")) {
            let header = shown.iter().take_while(|glyph| has_style(glyph, "TableHead")).count();
            shown.drain(..header);
        }
        let differs = shown.iter().zip(rest).find(|(shown, expected)| shown != expected);
        assert!(
            !shown.is_empty() && shown.len() <= rest.len() && differs.is_none(),
            "{differs:?} in {block:?}\nof {blocks:?}"
        );
        rest = &rest[shown.len()..];
    }
    assert_eq!(rest.first(), None, "missing from {blocks:?}");
}
