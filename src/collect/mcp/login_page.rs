//! Opens a login page as a browser would, with redirects and cookies. It enters nothing, and requests no callback.

use std::collections::BTreeMap;

use reqwest::Method;
use url::Url;

use crate::collect::Fetcher;
use crate::collect::services::json_answer;
use crate::site::mcp::LoginOutcome;
use crate::site::token::OauthError;
use crate::site::{Placeholders, Response};
use crate::transport::Request;
use crate::web::hosts;

/// Browsers give up after about this many.
const MAX_REDIRECTS: usize = 20;

pub async fn open(fetcher: &Fetcher, mut url: Url, callback: &Url) -> LoginOutcome {
    let mut cookies = Cookies::default();
    for _ in 0..MAX_REDIRECTS {
        let request = Request::new(Method::GET, &url).without_redirects().without_authorization();
        let request = cookies.add_to(request.header("accept", "text/html, */*;q=0.8"));
        let answer = json_answer(fetcher, request).await;
        let Some(response) = answer.fetched.response().filter(|response| response.status.is_redirection()) else {
            return LoginOutcome::Page(answer);
        };
        cookies.keep(&url, response);
        let location = response.header("location");
        let Some(next) = location.and_then(|location| fetcher.router.resolve_as_served(&url, &location)) else {
            return LoginOutcome::Page(answer);
        };
        // The host is not compared, because some servers respell `localhost` as an address.
        if next.path() == callback.path() && next.port_or_known_default() == callback.port_or_known_default() {
            let parameter = |wanted: &str| Some(next.query_pairs().find(|(name, _)| name == wanted)?.1.into_owned());
            let error = OauthError { code: parameter("error"), description: parameter("error_description") };
            return LoginOutcome::CalledBack(error);
        }
        match fetcher.scope.check_url(next.clone(), Placeholders::Refused) {
            Ok(allowed) => url = allowed,
            Err(_) => return LoginOutcome::DeadEnd(next),
        }
    }
    LoginOutcome::EndlessRedirects
}

/// The cookies of one visit, by the registrable domain that set them and by name. A login page is often lost without them.
#[derive(Default)]
struct Cookies(BTreeMap<String, BTreeMap<String, String>>);

impl Cookies {
    fn keep(&mut self, url: &Url, response: &Response) {
        let kept = self.0.entry(domain_of(url)).or_default();
        for line in response.headers.get_all("set-cookie") {
            let pair = line.to_str().unwrap_or_default().split(';').next().unwrap_or_default();
            if let Some((name, value)) = pair.split_once('=') {
                kept.insert(name.trim().into(), value.trim().into());
            }
        }
    }

    fn add_to(&self, request: Request) -> Request {
        let kept = self.0.get(&domain_of(&request.url)).into_iter().flatten();
        let pairs: Vec<String> = kept.map(|(name, value)| format!("{name}={value}")).collect();
        if pairs.is_empty() { request } else { request.header("cookie", &pairs.join("; ")) }
    }
}

fn domain_of(url: &Url) -> String {
    hosts::registrable(url.host_str().unwrap_or_default())
}
