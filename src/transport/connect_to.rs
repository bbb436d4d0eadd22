//! `--connect-to HOST1:PORT1:HOST2:PORT2`, as in curl: an empty part matches anything or changes nothing.

use std::str::FromStr;

use url::Host;

/// One rule that sends the connections for a host and port to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectTo {
    from_host: Option<Host>,
    from_port: Option<u16>,
    pub to_host: Option<Host>,
    pub to_port: Option<u16>,
}

impl ConnectTo {
    pub fn matches(&self, host: &Host, port: u16) -> bool {
        self.from_host.as_ref().is_none_or(|from| from == host) && self.from_port.is_none_or(|from| from == port)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected HOST1:PORT1:HOST2:PORT2, such as example.com:443:127.0.0.1:8443")]
pub struct InvalidConnectTo;

impl FromStr for ConnectTo {
    type Err = InvalidConnectTo;

    fn from_str(text: &str) -> Result<Self, InvalidConnectTo> {
        let mut in_brackets = false;
        let parts = text.split(|c| {
            match c {
                '[' => in_brackets = true,
                ']' => in_brackets = false,
                _ => {}
            }
            c == ':' && !in_brackets
        });
        let parts: Vec<Option<&str>> = parts.map(|part| if part.is_empty() { None } else { Some(part) }).collect();
        let [from_host, from_port, to_host, to_port] = parts[..] else { return Err(InvalidConnectTo) };
        let host = |part: Option<&str>| part.map(Host::parse).transpose().map_err(|_| InvalidConnectTo);
        let port = |part: Option<&str>| part.map(str::parse).transpose().map_err(|_| InvalidConnectTo);
        Ok(Self {
            from_host: host(from_host)?,
            from_port: port(from_port)?,
            to_host: host(to_host)?,
            to_port: port(to_port)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_parts_are_wildcards_and_brackets_hold_colons() {
        let rule: ConnectTo = "Shop.test::[::1]:8443".parse().unwrap();
        assert!(
            rule.matches(&Host::parse("shop.test").unwrap(), 80) && !rule.matches(&Host::parse("b.test").unwrap(), 80)
        );
        assert_eq!((rule.to_host, rule.to_port), (Some(Host::parse("[::1]").unwrap()), Some(8443)));
        assert!("a:b:c:d".parse::<ConnectTo>().is_err() && "a:1".parse::<ConnectTo>().is_err());
    }
}
