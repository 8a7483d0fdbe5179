//! The addresses that only a message's HTML has.

use html5gum::{Token, Tokenizer};

/// Each costs a search of the text.
const MOST_LINKS: usize = 100;

struct Link {
    label: String,
    address: String,
    /// How often the label's words come before it.
    earlier: usize,
}

/// The plain text, with each link that it lacks written as `[label](address)`, if its address `is_wanted`.
pub fn with_links(text: &str, html: &str, is_wanted: impl Fn(&str) -> bool) -> String {
    let (mut written, mut done, mut unplaced) = (String::new(), 0, String::new());
    for Link { label, address, earlier } in links(html) {
        // Some clients put the Markdown that was typed into the plain text.
        if text.contains(&address) || !is_wanted(&address) {
            continue;
        }
        let link = format!("[{label}]({address})");
        match text.match_indices(&label).nth(earlier).filter(|(at, _)| *at >= done && !label.is_empty()) {
            Some((at, _)) => {
                written.extend([&text[done..at], &link]);
                done = at + label.len();
            }
            None => unplaced.extend(["\n", &link]),
        }
    }
    written + &text[done..] + &unplaced
}

fn links(html: &str) -> Vec<Link> {
    let (mut links, mut shown, mut open) = (Vec::new(), String::new(), None);
    for token in Tokenizer::new(html).flatten() {
        match token {
            Token::String(text) => shown.push_str(&String::from_utf8_lossy(&text)),
            Token::StartTag(tag) if tag.name.as_slice() == b"a" => {
                let address = tag.attributes.get(b"href".as_slice());
                open = address.map(|address| (shown.len(), String::from_utf8_lossy(address).into_owned()));
            }
            Token::EndTag(tag) if tag.name.as_slice() == b"a" && links.len() < MOST_LINKS => {
                let Some((start, address)) = open.take() else { continue };
                let label = shown[start..].trim().to_owned();
                links.push(Link { earlier: shown[..start].matches(&label).count(), label, address });
            }
            _ => {}
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use super::with_links;

    #[test]
    fn a_hidden_address_is_written_where_its_label_stands() {
        for (text, html, expected) in [
            (
                "post this post",
                r#"post this <a href="https://a.example/?x&amp;y">post</a>"#,
                "post this [post](https://a.example/?x&y)",
            ),
            ("A & 猫", "<A HREF='https://a.example'>A &amp; <b>猫</b></A>", "[A & 猫](https://a.example)"),
            ("[post](https://a.example)", r#"<a href="https://a.example">post</a>"#, "[post](https://a.example)"),
            ("a *b* c", r#"<a href="https://a.example">a <i>b</i> c</a>"#, "a *b* c\n[a b c](https://a.example)"),
            ("x", "</a><a>x</a><a href=", "x"),
        ] {
            assert_eq!(with_links(text, html, |_| true), expected);
        }
    }
}
