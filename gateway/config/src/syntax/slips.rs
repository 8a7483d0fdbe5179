//! The common slips that a parser reports as something else: text without quotes, and a quote or bracket left open.

use super::tokens::{Token, TokenKind, tokens};
use super::{Fault, NEEDS_QUOTES, parse};
use config::FileFormat;
use serde::de::IgnoredAny;

/// The slip that made the parser stop at the byte `stop`, if it is one of these.
pub(super) fn behind(text: &str, format: FileFormat, stop: usize) -> Option<Fault> {
    let tokens: Vec<_> = tokens(text, format).filter(|token| token.kind != TokenKind::Comment).collect();
    let stopped_in = tokens.iter().find(|token| (token.start..=token.end()).contains(&stop) && is_text(token));
    match stopped_in {
        Some(token) if token.kind == TokenKind::OpenQuote => {
            return Some(Fault::new(token.start, "this quote is never closed"));
        }
        Some(token) if token.kind == TokenKind::Word && token.text.contains("${") => {
            return Some(Fault::new(token.start, NEEDS_QUOTES));
        }
        _ => {}
    }
    // YAML takes most text without quotes.
    let unquoted = (format != FileFormat::Yaml).then(|| unquoted_value(text, &tokens, format, stop)).flatten();
    unquoted.map(|at| Fault::new(at, NEEDS_QUOTES)).or_else(|| {
        let bracket = unclosed_bracket(text, &tokens, format, stop)?;
        let cause = format!("this `{}` is never closed; add a `{}`", bracket.text, closer(&bracket));
        Some(Fault::new(bracket.start, cause))
    })
}

fn is_text(token: &Token<'_>) -> bool {
    matches!(token.kind, TokenKind::Word | TokenKind::OpenQuote)
}

fn closer(bracket: &Token<'_>) -> &'static str {
    if bracket.text == "{" { "}" } else { "]" }
}

/// Where the value starts in which the parser stopped, if it is neither in quotes nor a number or the like.
fn unquoted_value(text: &str, tokens: &[Token<'_>], format: FileFormat, stop: usize) -> Option<usize> {
    let (mut are_lists, mut expects_value) = (Vec::new(), false);
    // An address such as 127.0.0.1:80 is several tokens, and only its first starts a value.
    let mut value = 0..0;
    for token in tokens.iter().take_while(|token| token.start <= stop) {
        match token.kind {
            TokenKind::Word if expects_value && token.start >= value.end => {
                let rest = &text[token.start..];
                let length = rest.find(|it: char| it.is_whitespace() || ",]}\"'".contains(it)).unwrap_or(rest.len());
                value = token.start..token.start + length;
            }
            // The brackets of a TOML header make no list.
            TokenKind::Open => are_lists.push(expects_value && token.text == "["),
            TokenKind::Close => drop(are_lists.pop()),
            _ => {}
        }
        let is_before_item =
            matches!(token.kind, TokenKind::Open | TokenKind::Comma) && are_lists.last() == Some(&true);
        expects_value = token.kind == TokenKind::Separator || is_before_item;
    }
    let (word, after) = (&text[value.clone()], text[value.end..].trim_start_matches(' '));
    // After a list that was left open, the next key stands where an item would.
    let is_key = are_lists.last() == Some(&true) && (word.ends_with(':') || after.starts_with('='));
    let is_valid = match format {
        FileFormat::Toml => parse(&format!("key = {word}"), format).is_ok(),
        _ => json5::from_str::<IgnoredAny>(word).is_ok(),
    };
    (!word.is_empty() && stop <= value.end && !is_key && !is_valid).then_some(value.start)
}

fn unclosed_bracket<'a>(text: &str, tokens: &[Token<'a>], format: FileFormat, stop: usize) -> Option<Token<'a>> {
    let (mut open, mut outdented) = (Vec::<(Token<'a>, usize)>::new(), Vec::new());
    let (mut indent, mut last_end) = (0, 0);
    for token in tokens {
        if let Some((_, before)) = text[last_end..token.start].rsplit_once('\n') {
            indent = before.len() - before.trim_start().len();
            let inside = |opened: usize| indent > opened || indent == opened && token.kind == TokenKind::Close;
            outdented.extend(open.last().filter(|(_, opened)| *opened > 0 && !inside(*opened)).map(|(it, _)| *it));
        }
        last_end = token.end();
        match token.kind {
            TokenKind::Open => open.push((*token, indent)),
            TokenKind::Close if open.last().is_some_and(|(last, _)| closer(last) != token.text) => break,
            TokenKind::Close => drop(open.pop()),
            _ => {}
        }
    }
    let (left, _) = open.into_iter().rfind(|(bracket, _)| bracket.start < stop)?;
    let count = |wanted: &str| tokens.iter().filter(|token| token.text == wanted).count();
    let is_short_of_one = count(left.text) > count(closer(&left));
    match format {
        // The brackets around it take each other's closers, so only the indentation shows which one lacks its own.
        FileFormat::Json5 => {
            let meant = outdented.into_iter().find(|it| it.text == left.text && it.start >= left.start);
            is_short_of_one.then(|| meant.unwrap_or(left))
        }
        // A bracket in YAML's plain text opens nothing.
        _ => parse(&text[..left.end()], format).is_err().then_some(left),
    }
}
