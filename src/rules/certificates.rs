//! Certificates that are valid today, but expire soon.

use jiff::SignedDuration;

use super::Sink;
use crate::document::{Address, Place};
use crate::facts::Facts;
use crate::site::Site;
use crate::text::count;

const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

/// `tls-expiring`
pub fn tls_expiring(site: &Site, facts: &Facts, out: &mut Sink) {
    for (server, validity) in &site.certificates {
        let left = validity.until.duration_since(facts.now);
        let lifetime = validity.until.duration_since(validity.from);
        // A certificate that lives for six days is always within a week of its end, so its lifetime counts too.
        if left >= WEEK || left >= lifetime / 10 {
            continue;
        }
        let host = server.host_str().unwrap_or_default();
        let when = describe_time_left(left);
        let date = validity.until.strftime("%Y-%m-%d at %H:%M UTC");
        let place = Place::whole(Address { url: Some(server.clone()), ..Address::named(server.as_str()) });
        let message = format!("the certificate of {host} expires {when}, on {date}");
        let help = "Renew it, and reload the server. If renewal is automatic, it has been failing: read its log.";
        out.report(place, message, help).once_per(host);
    }
}

fn describe_time_left(left: SignedDuration) -> String {
    if left.is_negative() {
        return "before the time that --at names".into();
    }
    match left.as_hours() as usize {
        0 => "within an hour".into(),
        hours @ ..48 => format!("in {}", count(hours, "hour")),
        hours => format!("in {}", count(hours / 24, "day")),
    }
}
