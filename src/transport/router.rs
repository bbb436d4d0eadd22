//! Which transport answers a public URL, at which real address, and with which of the user's headers.

use std::cell::RefCell;
use std::sync::Arc;

use hickory_resolver::proto::rr::{RData, RecordType};
use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderValue, USER_AGENT};
use url::{Origin, Url};

use super::trace::Trace;
use super::{
    BearerToken, Failure, Limiter, Mapping, Reply, Request, SharedNetwork, Skip, Tracer, Transport, belongs_to_server,
};
use crate::document::Address;
use crate::secrets::Secrets;
use crate::target::Target;
use crate::web::{path_and_query_under, under};

/// What is read in place of the site at its public address.
pub enum SiteSubstitute {
    Directory(Box<dyn Transport>),
    /// A deployment at this other base URL.
    Preview(Url),
}

/// How a public URL is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouteKind {
    /// A directory answers, and no server is asked.
    Files,
    Direct,
    Preview,
    /// A server that `--map` names answers.
    Mapped,
}

/// Where a public URL is really read from.
pub struct Route<'a> {
    pub kind: RouteKind,
    pub url: Url,
    transport: &'a dyn Transport,
}

/// Decides where each of one target's requests goes, and sends it there.
pub struct Router {
    /// The site's public base URL.
    base: Option<Url>,
    substitute: Option<SiteSubstitute>,
    network: Option<NetworkAccess>,
    /// Whether any server may be asked, and not only those that `--map` names.
    online: bool,
    target_origin: Option<Origin>,
    tracer: Option<Tracer>,
    tokens: RefCell<Vec<BearerToken>>,
}

struct NetworkAccess {
    shared: Arc<SharedNetwork>,
    /// The target's own transport.
    transport: Arc<dyn Transport>,
}

fn is_under(base: &Url, url: &Url) -> bool {
    path_and_query_under(base, url).is_some()
}

/// The user's headers replace a request's own. Cookies all share one header, so the request's are added to the user's.
fn join_cookies(own: &HeaderMap, user_headers: &mut HeaderMap) {
    let Some(own_cookies) = own.get(COOKIE) else { return };
    let Some(user_cookies) = user_headers.get_mut(COOKIE) else { return };
    let all = [own_cookies.as_bytes(), b"; ", user_cookies.as_bytes()].concat();
    if let Ok(mut joined) = HeaderValue::from_bytes(&all) {
        joined.set_sensitive(true);
        *user_cookies = joined;
    }
}

/// Moves a URL from under one base to under another.
fn rebase(url: &Url, from: &Url, to: &Url) -> Option<Url> {
    let rest = path_and_query_under(from, url)?;
    Url::parse(&format!("{}{rest}", to.as_str().strip_suffix('/')?)).ok()
}

impl Router {
    /// Makes a router that reaches nothing but the substitute, if that is a directory.
    pub fn offline(base: Option<Url>, substitute: Option<SiteSubstitute>, tracer: Option<Tracer>) -> Self {
        Self { base, substitute, network: None, online: false, target_origin: None, tracer, tokens: RefCell::default() }
    }

    /// Lets it reach the servers that `--map` names and, for a live target, any other.
    pub fn with_network(self, shared: &Arc<SharedNetwork>, target: &Target) -> Self {
        let network = NetworkAccess { shared: shared.clone(), transport: shared.transport_for(target) };
        let target_origin = target.url().map(Url::origin);
        let tokens = RefCell::new(shared.options.tokens.clone());
        Self { network: Some(network), online: target_origin.is_some(), target_origin, tokens, ..self }
    }

    /// Lets it reach any server, even for a local target.
    pub fn online(self) -> Self {
        Self { online: true, ..self }
    }

    pub fn reaches_nothing(&self) -> bool {
        self.substitute.is_none() && !self.online && self.maps().is_empty()
    }

    pub fn limiter(&self) -> Option<&Limiter> {
        self.network.as_ref().map(|network| &*network.shared.limiter)
    }

    fn maps(&self) -> &[Mapping] {
        self.network.as_ref().map_or(&[], |network| &network.shared.options.maps)
    }

    /// The most specific `--map` for a public URL.
    fn mapping(&self, url: &Url) -> Option<&Mapping> {
        let matching = self.maps().iter().filter(|map| is_under(&map.public, url));
        matching.max_by_key(|map| map.public.as_str().len())
    }

    /// The site's base and its substitute, if it has one and the URL is part of the site.
    fn substitute_for(&self, url: &Url) -> Option<(&Url, &SiteSubstitute)> {
        let base = self.base.as_ref()?;
        let substitute = self.substitute.as_ref()?;
        if is_under(base, url) { Some((base, substitute)) } else { None }
    }

    /// Finds the route for a public URL. There is none if nothing may be asked for it.
    pub fn route(&self, url: &Url) -> Option<Route<'_>> {
        let mapping = self.mapping(url);
        let substitute = self.substitute_for(url);
        if let Some((base, SiteSubstitute::Directory(directory))) = substitute {
            // Mapping the whole site leaves the directory its own files, which are what the user asked to check.
            let leaves_the_file = |map: &Mapping| is_under(&map.public, base) && directory.holds(url);
            if mapping.is_none_or(leaves_the_file) {
                return Some(Route { kind: RouteKind::Files, url: url.clone(), transport: &**directory });
            }
        }
        let (kind, url) = if let Some(map) = mapping {
            (RouteKind::Mapped, rebase(url, &map.public, &map.local)?)
        } else if let Some((base, SiteSubstitute::Preview(preview))) = substitute {
            (RouteKind::Preview, rebase(url, base, preview)?)
        } else if self.online {
            (RouteKind::Direct, url.clone())
        } else {
            return None;
        };
        Some(Route { kind, url, transport: &*self.network.as_ref()?.transport })
    }

    /// The public URL for one that names the preview. Any other URL is given back as it is.
    pub fn preview_to_public(&self, url: Url) -> Url {
        let (Some(base), Some(SiteSubstitute::Preview(preview))) = (&self.base, &self.substitute) else { return url };
        let is_public = is_under(base, &url) && !is_under(base, preview);
        if is_public { url } else { rebase(&url, preview, base).unwrap_or(url) }
    }

    /// The public URL for one that names the preview or a mapped server.
    pub fn to_public(&self, url: Url) -> Url {
        let matching = self.maps().iter().filter(|map| is_under(&map.local, &url));
        let mapping = matching.max_by_key(|map| map.local.as_str().len());
        mapping.and_then(|map| rebase(&url, &map.local, &map.public)).unwrap_or_else(|| self.preview_to_public(url))
    }

    /// Resolves a reference that came from `base`, against the address that really answered.
    pub fn resolve_as_served(&self, base: &Url, reference: &str) -> Option<Url> {
        let route = self.route(base);
        let real_base = route.as_ref().map_or(base, |route| &route.url);
        let url = real_base.join(reference).ok()?;
        // Only the local server may name itself. From any other, its address is a fault to report.
        let is_mapped = route.is_some_and(|route| route.kind == RouteKind::Mapped);
        if !is_mapped {
            return Some(self.preview_to_public(url));
        }
        let map = self.mapping(base)?;
        if let Some(public) = rebase(&url, &map.local, &map.public) {
            return Some(public);
        }
        if url.origin() == map.local.origin()
            && let Some(public) = rebase(&url, &under(&map.local, "/"), &under(&map.public, "/"))
        {
            return Some(public);
        }
        Some(self.to_public(url))
    }

    /// What reports call the document at a public URL.
    pub fn address(&self, url: &Url) -> Address {
        let address = match self.route(url) {
            Some(route) if route.kind != RouteKind::Mapped => route.transport.address(&route.url),
            _ => Address::named(url.as_str()),
        };
        Address { url: Some(url.clone()), ..address }
    }

    /// Sends a token with every later request to its server.
    pub fn add_token(&self, token: BearerToken) {
        self.tokens.borrow_mut().push(token);
    }

    /// Lets `url` have the token of `server`, which named that URL on its own origin as the place for its messages.
    pub fn share_token(&self, server: &Url, url: &Url) {
        if let Some(token) = self.token_for(server)
            && url.origin() == server.origin()
            && self.token_for(url).is_none()
        {
            self.add_token(BearerToken { server: url.clone(), ..token });
        }
    }

    /// The token of the most specific server that a public URL, or the address that answers for it, belongs to.
    fn token_for(&self, url: &Url) -> Option<BearerToken> {
        let tokens = self.tokens.borrow();
        let recipients = self.recipient_urls(url, &self.route(url)?);
        let is_for_url = |token: &&BearerToken| recipients.iter().any(|url| belongs_to_server(url, &token.server));
        tokens.iter().filter(is_for_url).max_by_key(|token| token.server.path().len()).cloned()
    }

    /// The URLs whose secrets a request may carry: the one that is really asked, and the public one that it stands for.
    fn recipient_urls(&self, public: &Url, route: &Route) -> Vec<Url> {
        let is_distrusted =
            self.network.as_ref().is_some_and(|network| network.shared.options.distrusts_public_address);
        if route.kind == RouteKind::Preview && is_distrusted {
            return vec![route.url.clone()];
        }
        vec![public.clone(), route.url.clone()]
    }

    /// The tracer was made before there was any token, so the tokens are masked here.
    fn tracer_for_requests(&self) -> Option<Tracer> {
        let tracer = self.tracer.clone()?;
        let secrets = Secrets::new(self.tokens.borrow().iter().map(|token| token.value.as_str()));
        Some(Arc::new(move |line| tracer(&secrets.mask(line))))
    }

    /// What `--header` and `--client-credentials` add to a request for this public URL. A preview or a mapped server also
    /// gets the headers of the origin that it replaces.
    pub fn user_headers(&self, url: &Url) -> HeaderMap {
        let mut headers = HeaderMap::new();
        let (Some(route), Some(network)) = (self.route(url), &self.network) else { return headers };
        let origins: Vec<Origin> = self.recipient_urls(url, &route).iter().map(Url::origin).collect();
        let is_for_target = match route.kind {
            RouteKind::Files => return headers,
            RouteKind::Mapped => {
                let own = self.target_origin.clone().or(self.base.as_ref().map(Url::origin));
                own.is_some_and(|own| origins.contains(&own))
            }
            RouteKind::Direct | RouteKind::Preview => self.target_origin == Some(route.url.origin()),
        };
        let options = &network.shared.options;
        if is_for_target {
            headers.extend(options.headers.clone());
        }
        for (_, for_origin) in options.origin_headers.iter().filter(|(origin, _)| origins.contains(origin)) {
            headers.extend(for_origin.clone());
        }
        if let Some(value) = self.token_for(url).and_then(|token| token.header_value()) {
            headers.insert(AUTHORIZATION, value);
        }
        headers
    }

    /// Sends a request for a public URL along that URL's route.
    pub async fn send(&self, request: &Request, route: &Route<'_>) -> Result<Reply, Failure> {
        let mut real = Request { url: route.url.clone(), ..request.clone() };
        if let Some(name) = self.network.as_ref().and_then(|network| network.shared.user_agent.clone()) {
            real.headers.entry(USER_AGENT).or_insert(name);
        }
        let mut user_headers = self.user_headers(&request.url);
        if !request.with_authorization {
            user_headers.remove(AUTHORIZATION);
        }
        join_cookies(&real.headers, &mut user_headers);
        real.headers.extend(user_headers);
        let tracer = self.tracer_for_requests();
        let trace = tracer.as_ref().map(|tracer| Trace::request(tracer, request, route));
        let outcome = route.transport.send(&real).await;
        if let Some(trace) = trace {
            trace.replied(&outcome);
        }
        outcome
    }

    /// Shows a message to a stdio server, under `--verbose`.
    pub fn trace_message(&self, method: &str) -> Option<Trace<'_>> {
        self.tracer.as_ref().map(|tracer| Trace::message(tracer, method))
    }

    pub async fn records(&self, name: &str, kind: RecordType) -> Result<Vec<RData>, Failure> {
        let network = match &self.network {
            Some(network) if self.online => network,
            _ => return Err(Failure::Skipped(Skip::Offline)),
        };
        let trace = self.tracer.as_ref().map(|tracer| Trace::lookup(tracer, name, kind));
        let mut outcome = network.transport.records(name, kind).await;
        if let Some(trace) = trace {
            trace.resolved(&outcome);
        }
        // Servers rotate their answers, and a report must not.
        if let Ok(records) = &mut outcome {
            records.sort();
        }
        outcome
    }
}
