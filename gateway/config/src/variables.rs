//! `${NAME}` in strings.

/// Reads a variable of the environment.
pub(super) type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) fn environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// What becomes of `${NAME}`.
#[derive(Clone, Copy)]
pub(super) enum Variables<'a> {
    Expand(Lookup<'a>),
    /// It is text like any other.
    Literal,
    /// It will be expanded when the file is loaded, so a value that holds it cannot be judged yet.
    Later,
}

/// Replaces each `${NAME}`, once: what a variable holds is not searched again. `$${` stands for `${`.
pub(super) fn expand(text: &str, lookup: Lookup<'_>) -> Result<String, String> {
    let mut expanded = String::new();
    let mut unset = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        expanded.push_str(before);
        if before.ends_with('$') {
            expanded.push('{');
            rest = after;
            continue;
        }
        let Some((name, after)) = after.split_once('}').filter(|(name, _)| is_name(name)) else {
            return Err("`${` must be followed by a variable's name and `}`; write `$${` for the text `${`".into());
        };
        match lookup(name) {
            Some(value) => expanded.push_str(&value),
            None => unset.push(name),
        }
        rest = after;
    }
    let names = super::hint::listed(unset.iter().copied(), "and");
    match unset.len() {
        0 => Ok(expanded + rest),
        1 => Err(format!("the environment variable {names} is not set; set it, or write the value here")),
        _ => Err(format!("the environment variables {names} are not set; set them, or write the value here")),
    }
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
