//! Each Markdown construct on each dialect.

use super::*;

#[test]
fn emphasis() {
    assert_renders(
        "🍐 **ripe** *soft* ~~hard~~ `raw`",
        [
            "🍐 <b>ripe</b> <i>soft</i> <s>hard</s> <code>raw</code>",
            "🍐 **ripe** *soft* ~~hard~~ `raw`",
            "🍐 *ripe* _soft_ ~hard~ `raw`",
            "🍐 *ripe* _soft_ ~hard~ `raw`",
            "🍐 ripe soft hard raw",
            "<p>🍐 <b>ripe</b> <i>soft</i> <s>hard</s> <code>raw</code></p>",
        ],
    );
}

#[test]
fn signal_styles_count_utf16_units() {
    assert_eq!(render(dialect_of("signal"), "🍐 **ripe** *soft*").styles(), ["3:4:BOLD", "8:4:ITALIC"]);
    assert_eq!(
        render(dialect_of("signal"), "# é\n\n- ~~a *b*~~ `c`\n\n```\nx\ny\n```").styles(),
        ["0:1:BOLD", "5:3:STRIKETHROUGH", "7:1:ITALIC", "9:1:MONOSPACE", "12:3:MONOSPACE"]
    );
}

#[test]
fn marks_end_with_each_line_and_do_not_nest_in_their_own_kind() {
    assert_eq!(text(dialect_of("whatsapp"), "> **one\n> two**"), "> *one*\n> *two*");
    assert_eq!(text(dialect_of("slack"), "## The **real** cost"), "*The real cost*");
}

#[test]
fn headings() {
    assert_renders(
        "## Tea\nHot.\n\n#### Cup",
        [
            "<b>Tea</b>\nHot.\n\n<b>Cup</b>",
            "## Tea\nHot.\n\n**Cup**",
            "*Tea*\nHot.\n\n*Cup*",
            "*Tea*\nHot.\n\n*Cup*",
            "Tea\nHot.\n\nCup",
            "<h2>Tea</h2><p>Hot.</p><h4>Cup</h4>",
        ],
    );
}

#[test]
fn lists() {
    let lines = "9. a\n   more\n   ◦ b\n10. c\n\n☑ d\n☐ e";
    assert_renders(
        "9. a\n   more\n   - b\n9. c\n\n- [x] d\n- [ ] e",
        [
            lines,
            &lines.replace('◦', "-"),
            lines,
            lines,
            lines,
            "<ol start=\"9\"><li>a<br>more<ul><li>b</li></ul></li><li>c</li></ol><ul><li>☑ d</li><li>☐ e</li></ul>",
        ],
    );
}

#[test]
fn numbers_count_on_only_where_they_repeat() {
    assert_eq!(text(dialect_of("signal"), "1. a\n1. b\n1. c"), "1. a\n2. b\n3. c");
    assert_eq!(text(dialect_of("signal"), "1989. wall\n2001. wiki"), "1989. wall\n2001. wiki");
    assert_eq!(text(dialect_of("matrix"), "2. a\n1. b"), "<ol start=\"2\"><li>a</li></ol><ol><li>b</li></ol>");
    assert_eq!(text(dialect_of("telegram"), "42."), "42.");
}

#[test]
fn blank_lines_are_the_authors() {
    let markdown = "Steps:\n1. a\n\n2. b\n   - c\n\n   d\n3. e\n\nDone.";
    assert_eq!(text(dialect_of("discord"), markdown), markdown);
    assert_eq!(text(dialect_of("discord"), &markdown.replace('\n', "\r\n")), markdown);
    assert_eq!(text(dialect_of("discord"), "\n\na\n\n\n\nb\n\n"), "a\n\nb");
}

#[test]
fn quotes() {
    let lines = "so\n\n> a\n> \n> b\n\nc";
    assert_renders(
        "so\n\n> a\n>\n> > b\n\nc",
        [
            "so\n\n<blockquote>a\n\nb</blockquote>\n\nc",
            lines,
            lines,
            lines,
            lines,
            "<p>so</p><blockquote><p>a</p><blockquote><p>b</p></blockquote></blockquote><p>c</p>",
        ],
    );
    assert_eq!(text(dialect_of("discord"), "> ```\n> x\n> ```"), "> ```\n> x\n> ```");
}

#[test]
fn links_and_images() {
    for markdown in ["[ferry](https://example.org/?a=(1)&b)", "![ferry](https://example.org/?a=(1)&b)"] {
        assert_renders(
            markdown,
            [
                "<a href=\"https://example.org/?a=(1)&amp;b\">ferry</a>",
                "[ferry](https://example.org/?a=%281%29&b)",
                "<https://example.org/?a=(1)&amp;b|ferry>",
                "ferry (https://example.org/?a=(1)&b)",
                "ferry (https://example.org/?a=(1)&b)",
                "<p><a href=\"https://example.org/?a=(1)&amp;b\">ferry</a></p>",
            ],
        );
    }
    assert_eq!(
        text(dialect_of("telegram"), "[![badge](https://a.org/b.svg)](https://a.org \"Home\")"),
        "<a href=\"https://a.org\">badge (https://a.org/b.svg)</a> (Home)"
    );
}

#[test]
fn an_address_that_is_its_own_label_appears_once_and_unescaped() {
    let address = "https://a.org/_x_/@here";
    let on_slack = format!("<{address}>");
    for markdown in
        [address.to_owned(), format!("<{address}>"), format!("[{address}]({address})"), format!("![]({address})")]
    {
        assert_renders(&markdown, [address, address, &on_slack, address, address, &format!("<p>{address}</p>")]);
    }
    assert_eq!(text(dialect_of("telegram"), "<ann@example.org>"), "ann@example.org");
}

#[test]
fn other_targets_are_shown_but_not_linked() {
    assert_eq!(text(dialect_of("telegram"), "[README.md](README.md)"), "<code>README.md</code>");
    for target in ["README.md", "tg://user?id=1", "javascript:alert(1)", "http://localhost:80/"] {
        let html = format!("notes (<code>{target}</code>)");
        let ticks = format!("notes (`{target}`)");
        assert_renders(
            &format!("[notes]({target})"),
            [&html, &ticks, &ticks, &ticks, &format!("notes ({target})"), &format!("<p>{html}</p>")],
        );
    }
}

#[test]
fn code_blocks() {
    assert_renders(
        "```go\nif a<b {\n\tc\t// *d*\n}\n```",
        [
            "<pre><code class=\"language-go\">if a&lt;b {\n    c   // *d*\n}</code></pre>",
            "```go\nif a<b {\n\tc\t// *d*\n}\n```",
            "```\nif a&lt;b {\n\tc\t// *d*\n}\n```",
            "```\nif a<b {\n\tc\t// *d*\n}\n```",
            "if a<b {\n\tc\t// *d*\n}",
            "<pre><code class=\"language-go\">if a&lt;b {\n\tc\t// *d*\n}</code></pre>",
        ],
    );
    assert_eq!(text(dialect_of("discord"), "1. Run:\n   ```sh\n     ls\n   ```"), "1. Run:\n```sh\n  ls\n```");
    assert_eq!(text(dialect_of("telegram"), "```\"><b> x\ny\n```"), "\"&gt;&lt;b&gt; x\n<pre>y</pre>");
}

#[test]
fn backticks_in_code_do_not_end_it() {
    for dialect in [dialect_of("discord") as &dyn Dialect, dialect_of("slack"), dialect_of("whatsapp")] {
        let rendered = text(dialect, "``````\n```js\nx\n`````\n``````");
        assert_eq!(rendered.matches("```").count(), 2, "{rendered}");
        assert_eq!(rendered.replace('\u{200B}', ""), "```\n```js\nx\n`````\n```");
    }
    assert_eq!(text(dialect_of("discord"), "``a`b``"), "`` a`b ``");
}

#[test]
fn rules() {
    let lines = "a\n\n──────────\n\nb";
    assert_renders("a\n\n---\n\nb", [lines, lines, lines, lines, lines, "<p>a</p><hr><p>b</p>"]);
}

const FRUIT: &str = "| Fruit | Qty |\n|---|--:|\n| **梨** | 1 |\n| 👩‍🌾 x | 20 |";

#[test]
fn tables_align_by_display_width() {
    let grid = "Fruit | Qty\n------+----\n梨    |   1\n👩‍🌾 x  |  20";
    let fenced = format!("```\n{grid}\n```");
    assert_renders(
        FRUIT,
        [&format!("<pre>{grid}</pre>"), &fenced, &fenced, &fenced, grid, &format!("<pre><code>{grid}</code></pre>")],
    );
}

#[test]
fn tables_as_bullets_and_as_the_platform_shows_them() {
    assert_eq!(
        table(dialect_of("whatsapp"), TableStyle::Bullets, FRUIT),
        "• *Fruit: 梨*\n  Qty: 1\n• *Fruit: 👩‍🌾 x*\n  Qty: 20"
    );
    assert_eq!(table(dialect_of("slack"), TableStyle::Off, FRUIT), "| Fruit | Qty |\n| *梨* | 1 |\n| 👩‍🌾 x | 20 |");
    assert_eq!(
        table(dialect_of("matrix"), TableStyle::Off, "a|b\n-|-\n*c*|d"),
        "<table><tr><th>a</th><th>b</th></tr><tr><td><i>c</i></td><td>d</td></tr></table>"
    );
}

#[test]
fn tables_lose_no_cell() {
    assert_eq!(text(dialect_of("signal"), "|a|b|\n|-|-|\n|c|d|e|f|\n|g|"), "a | b\n--+--------\nc | d | e|f\ng");
    assert_eq!(table(dialect_of("signal"), TableStyle::Bullets, "|a|b|\n|-|-|\n|c|\n|d|"), "• a: c\n  b:\n• a: d");
    assert_eq!(table(dialect_of("signal"), TableStyle::Bullets, "|a|b|\n|-|-|"), "| a | b |");
}

#[test]
fn plain_has_no_markup_and_keeps_targets() {
    for (name, dialect) in dialects() {
        let rendered = plain(dialect, "# Go\n\n**Take** the [ferry](https://a.org).\n\n```sh\nls\n```");
        assert_eq!(rendered.text(), "Go\n\nTake the ferry (https://a.org).\n\nls", "{name}");
        assert!(rendered.is_plain() && rendered.styles().is_empty() && rendered.fallback().is_none(), "{name}");
    }
    assert_eq!(plain(dialect_of("telegram"), "a < b").text(), "a < b");
    assert_eq!(render(dialect_of("matrix"), "- **a** < b").fallback(), Some("• a < b"));
}

#[test]
fn a_message_that_shows_nothing_is_empty() {
    for markdown in ["", " \n\t\n", "---", "```\n```", "```js\n \n", ">", "#", "&#32;", "[]()", "| |\n|-|"] {
        assert_renders(markdown, [""; 6]);
    }
}

#[test]
fn sizes_are_in_each_platforms_unit() {
    let sizes = dialects().map(|(_, dialect)| render(dialect, "**é🍐** <").size());
    assert_eq!(sizes, [5, 9, 13, 7, 8, 5, 12, 15]);
}

#[test]
fn other_caps_report_the_largest_size() {
    assert_eq!(render(dialect_of("telegram"), &"**a** ".repeat(100)).size(), 199);
    assert_eq!(render(dialect_of("telegram"), &"**a** ".repeat(101)).size(), usize::MAX);
    assert_eq!(
        render(dialect_of("telegram"), &format!("[a](https://a.org/{}) ", "x".repeat(500)).repeat(20)).size(),
        usize::MAX
    );
    assert_eq!(render(dialect_of("telegram"), &"&".repeat(7000)).size(), usize::MAX);
    assert_eq!(render(dialect_of("matrix"), &"猫".repeat(5000)).size(), 5000);
    assert_eq!(render(dialect_of("matrix"), &"猫".repeat(5500)).size(), usize::MAX);
}
