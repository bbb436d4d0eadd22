//! `--header` and `ARD_LINT_HEADERS`. No message here repeats what was typed, since it may be a secret.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Origin;

use crate::secrets::is_secret_header;
use crate::target::web_address;
use crate::text::strip_prefix_ignoring_case;

/// The headers that the user gave, sorted by where they are sent.
#[derive(Default)]
pub struct Headers {
    pub for_target: HeaderMap,
    pub by_origin: Vec<(Origin, HeaderMap)>,
}

impl Headers {
    /// Reads the variable and then the options, so that an option wins.
    pub fn gather(options: &[String]) -> Result<Self, String> {
        let variable = std::env::var("ARD_LINT_HEADERS").unwrap_or_default();
        let lines = variable.lines().chain(options.iter().map(String::as_str)).map(str::trim);
        let mut headers = Self::default();
        for (line, number) in lines.filter(|line| !line.is_empty()).zip(1..) {
            if headers.add(line).is_none() {
                return Err(format!(
                    "header number {number} (of ARD_LINT_HEADERS and --header) does not have the form 'Name: value' \
                     or 'https://host Name: value'"
                ));
            }
        }
        Ok(headers)
    }

    /// Gives `None` if the line is malformed.
    fn add(&mut self, line: &str) -> Option<()> {
        let names_origin =
            ["https://", "http://"].iter().any(|scheme| strip_prefix_ignoring_case(line, scheme).is_some());
        let (map, field) = if names_origin {
            let (url, field) = line.split_once(char::is_whitespace)?;
            (self.of_origin(web_address(url).ok()?.origin()), field)
        } else {
            (&mut self.for_target, line)
        };
        let (name, value) = field.split_once(':')?;
        let name = HeaderName::try_from(name.trim()).ok()?;
        let mut value = HeaderValue::try_from(value.trim()).ok()?;
        value.set_sensitive(true);
        map.try_insert(name, value).ok()?;
        Some(())
    }

    fn of_origin(&mut self, origin: Origin) -> &mut HeaderMap {
        match self.by_origin.iter().position(|(known, _)| *known == origin) {
            Some(index) => &mut self.by_origin[index].1,
            None => &mut self.by_origin.push_mut((origin, HeaderMap::new())).1,
        }
    }

    /// The values that are secrets, by their header's name or by their look.
    pub fn secrets(&self) -> Vec<String> {
        let maps = self.by_origin.iter().map(|(_, map)| map).chain([&self.for_target]);
        let mut secrets = Vec::new();
        for (name, value) in maps.flatten() {
            let value = String::from_utf8_lossy(value.as_bytes());
            if is_secret_header(name.as_str(), &value) {
                secrets.push(value.into());
            }
        }
        secrets
    }
}
