//! Numbers as summaries give them.

/// `1,234 cells`, or `1 cell`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `1,234`.
pub(crate) fn grouped(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// The first few items, and `...` for the rest.
pub(crate) fn first_few(mut items: impl Iterator<Item = String>, few: usize) -> String {
    let mut shown: Vec<String> = items.by_ref().take(few).collect();
    shown.extend(items.next().map(|_| "...".into()));
    shown.join(", ")
}

/// `0`, `1` and so on: the names of groups that have no other.
pub(crate) fn numbers(count: usize) -> Vec<String> {
    (0..count).map(|number| number.to_string()).collect()
}

/// A number to three digits, for reading.
pub(crate) fn rounded(number: f64) -> String {
    match number.abs() {
        size if size.fract() == 0.0 && size < 1e9 => number.to_string(),
        size if (1e-3..1e6).contains(&size) => {
            format!("{number:.*}", (2.0 - size.log10().floor()) as usize)
        }
        _ => format!("{number:.1e}"),
    }
}

/// The first few of the user's words, in quotes.
pub(crate) fn quoted(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let listed = first_few(words.into_iter().map(|word| format!("{:?}", word.as_ref())), 6);
    if listed.is_empty() { "nothing".into() } else { listed }
}
