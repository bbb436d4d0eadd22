//! Option values, read alike from the command line and from the configuration.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use regex::Regex;
use serde::de::{self, Deserialize, Deserializer};
use url::Url;

use super::credentials::ServerAndIssuer;
use crate::named::{Named, named_enum};
use crate::report::Format;
use crate::rules::Severity;
use crate::target::web_address;
use crate::transport::{ConnectTo, Mapping};
use crate::web::as_base;

const COUNT_LIMIT: usize = 1 << 30;
/// A document cannot be much larger, because offsets into it have 32 bits.
const LARGEST_SIZE: u64 = 1 << 30;

/// Declares a wrapper for each kind of value, so that clap and serde both read it with the same function.
macro_rules! values {
    ($($name:ident($inner:ty) = $parse:expr;)*) => {$(
        #[derive(Clone)]
        pub struct $name(pub $inner);

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $parse(text.trim()).map(Self).map_err(|error| error.to_string())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let value = toml::Value::deserialize(deserializer)?;
                let text = match value {
                    toml::Value::String(text) => text,
                    number_or_date => number_or_date.to_string(),
                };
                text.parse().map_err(de::Error::custom)
            }
        }
    )*};
}

values! {
    PublicAddress(Url) = |text| web_address(text).map(|url| as_base(&url));
    Domain(String) = |text| web_address(text).map(|url| url.host_str().unwrap_or_default().to_owned());
    TimeSpan(Duration) = duration;
    Size(usize) = size;
    Count(usize) = count;
    Day(jiff::civil::Date) = day;
    Moment(jiff::Timestamp) = moment;
    DnsServer(SocketAddr) = server;
    Route(ConnectTo) = ConnectTo::from_str;
    Map(Mapping) = mapping;
    TokenSource(ServerAndIssuer) = ServerAndIssuer::from_str;
    ExtraReport((Format, PathBuf)) = extra_report;
}

/// Parses an option that takes one of a closed set of names. Its argument needs `ignore_case`.
pub fn one_of<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::ALL.iter().map(|value| value.id())).try_map(|typed| T::named(&typed))
}

fn mapping(text: &str) -> Result<Mapping, String> {
    let (public, local) =
        text.split_once('=').ok_or("expected PUBLIC=LOCAL, such as https://mcp.example.com=http://localhost:3000")?;
    let base = |side: &str| web_address(side.trim()).map(|url| as_base(&url)).map_err(|error| error.to_string());
    Ok(Mapping { public: base(public)?, local: base(local)? })
}

fn count(text: &str) -> Result<usize, String> {
    match text.parse() {
        Ok(count @ 1..COUNT_LIMIT) => Ok(count),
        _ => Err("expected a whole number of 1 or more".into()),
    }
}

fn day(text: &str) -> Result<jiff::civil::Date, String> {
    text.parse().map_err(|_| "expected a date such as 2027-03-01".into())
}

fn moment(text: &str) -> Result<jiff::Timestamp, String> {
    text.parse().map_err(|_| "expected a time such as 2026-01-31T09:00:00Z".into())
}

/// Reads a number of seconds, or a duration with units.
fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    match seconds.or_else(|| duration_with_units(text)) {
        Some(duration) if duration <= Duration::from_hours(24) => Ok(duration),
        _ => Err("expected a duration of at most a day, such as 10s or 2m".into()),
    }
}

/// Each term, such as `30s`, is read by itself, because jiff takes units only from largest to smallest.
fn duration_with_units(text: &str) -> Option<Duration> {
    static TERM: LazyLock<Regex> = LazyLock::new(|| crate::text::pattern("[^0-9.]*[0-9.]+[^0-9.]*"));
    if !TERM.is_match(text) {
        return None;
    }
    let mut total = Duration::ZERO;
    for term in TERM.find_iter(text) {
        let span: jiff::Span = term.as_str().trim().parse().ok()?;
        let signed = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
        total = total.checked_add(Duration::try_from(signed).ok()?)?;
    }
    Some(total)
}

fn size(text: &str) -> Result<usize, String> {
    match parse_size::parse_size(text) {
        Ok(size @ 1..=LARGEST_SIZE) => Ok(size as usize),
        _ => Err("expected a size of at most 1GiB, such as 64MiB".into()),
    }
}

fn server(text: &str) -> Result<SocketAddr, String> {
    let without_port = |_| text.trim_matches(['[', ']']).parse::<IpAddr>().map(|address| (address, 53).into());
    text.parse()
        .or_else(without_port)
        .map_err(|_| "expected an IP address with an optional port, such as 127.0.0.1:5353".into())
}

fn extra_report(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, path) = text
        .split_once('=')
        .filter(|(_, path)| !path.is_empty())
        .ok_or("expected FORMAT=FILE, such as sarif=ard.sarif")?;
    let format = Format::named(format).map_err(|error| error.to_string())?;
    Ok((format, path.into()))
}

named_enum! {
    pub enum FailOn {
        Error = "error",
        Warning = "warning",
        Note = "note",
        Never = "never",
    }
}

named_enum! {
    pub enum Level {
        Error = "error",
        Warning = "warning",
        Note = "note",
        Off = "off",
    }
}

impl FailOn {
    /// The mildest severity that fails the run, or `None` if nothing does.
    pub fn threshold(self) -> Option<Severity> {
        match self {
            Self::Error => Some(Severity::Error),
            Self::Warning => Some(Severity::Warning),
            Self::Note => Some(Severity::Note),
            Self::Never => None,
        }
    }
}

impl Level {
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Error => Some(Severity::Error),
            Self::Warning => Some(Severity::Warning),
            Self::Note => Some(Severity::Note),
            Self::Off => None,
        }
    }
}

/// A repeatable option's key takes one string or a list.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let values = match toml::Value::deserialize(deserializer)? {
        toml::Value::Array(values) => values,
        single => vec![single],
    };
    values.into_iter().map(|value| T::deserialize(value).map_err(|error| de::Error::custom(error.message()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_takes_the_usual_units_and_is_shown_in_short() {
        let cases = [("1.5", "1s 500ms"), ("500msec", "500ms"), ("90s", "1m 30s"), ("2min", "2m"), ("1h30m", "1h 30m")];
        for (typed, shown) in
            cases.into_iter().chain([("10 seconds", "10s"), ("1day", "24h"), ("0s", "0s"), ("30s 1m", "1m 30s")])
        {
            assert_eq!(duration(typed).map(crate::text::duration).as_deref(), Ok(shown));
        }
        for typed in ["", "-1s", "1s ago", "25h", "1month", "soon"] {
            assert!(duration(typed).is_err(), "{typed}");
        }
    }
}
