//! Quantities as people write them, in files, headers and flags alike. An error says what was expected.

use std::time::Duration;

/// Longer than anyone waits, and short enough to add to any clock.
const MAX_DURATION: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let duration = humantime::parse_duration(text).ok().filter(|duration| *duration <= MAX_DURATION);
    duration.ok_or("a duration such as 250ms, 5s or 1h")
}

pub fn parse_cost(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|cost: &f64| cost.is_finite() && *cost >= 0.0).ok_or("a number that is not negative")
}

pub fn parse_bytes(text: &str) -> Result<usize, &'static str> {
    let (number, unit) = text.split_at(text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len()));
    let factor: Option<usize> = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        "kib" => Some(1 << 10),
        "mib" => Some(1 << 20),
        "gib" => Some(1 << 30),
        _ => None,
    };
    let bytes = factor.zip(number.parse().ok()).and_then(|(factor, number)| factor.checked_mul(number));
    bytes.filter(|bytes| *bytes > 0).ok_or("a size such as 512MiB or 4GiB")
}
