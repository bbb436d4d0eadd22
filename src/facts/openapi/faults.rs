//! The requirements of OpenAPI that its schemas here do not state, and those about single objects among them.

use foldhash::{HashMap, HashSet};

use super::parameters::ParameterChecker;
use crate::document::Node;
use crate::site::artifact::openapi::{ObjectKind, OpenApi, Operation, Parameter};

/// This is more than a rule reports, so that the rule can say that some were left out.
const MAX_FAULTS: usize = 100;

/// Members that no object of a kind may have together.
const EXCLUSIVE_MEMBERS: [(ObjectKind, &str, &str); 12] = [
    (ObjectKind::Example, "value", "externalValue"),
    (ObjectKind::Example, "value", "dataValue"),
    (ObjectKind::Example, "value", "serializedValue"),
    (ObjectKind::Example, "serializedValue", "externalValue"),
    (ObjectKind::Header, "example", "examples"),
    (ObjectKind::Header, "schema", "content"),
    (ObjectKind::MediaType, "example", "examples"),
    (ObjectKind::MediaType, "encoding", "prefixEncoding"),
    (ObjectKind::MediaType, "encoding", "itemEncoding"),
    (ObjectKind::Encoding, "encoding", "prefixEncoding"),
    (ObjectKind::Encoding, "encoding", "itemEncoding"),
    (ObjectKind::Link, "operationRef", "operationId"),
];

/// A broken requirement of OpenAPI.
pub enum OpenApiFault<'a> {
    /// The operation's path has this variable, and the operation has no parameter for it.
    UndeclaredVariable {
        operation: Operation<'a>,
        variable: &'a str,
    },
    /// A path parameter is no variable of its path. It may have been meant for a variable that has no parameter.
    StrayParameter {
        parameter: Parameter<'a>,
        path: &'a str,
        undeclared: Option<&'a str>,
    },
    RepeatedVariable {
        path: Node<'a>,
        variable: &'a str,
    },
    /// Two operations differ only in the names of their path variables.
    SameRoute {
        later: Operation<'a>,
        earlier: Operation<'a>,
    },
    RepeatedParameter {
        later: Parameter<'a>,
        earlier: Parameter<'a>,
    },
    /// Two parameters both describe the query, or both describe the body.
    RivalParameters {
        later: Parameter<'a>,
        earlier: Parameter<'a>,
    },
    /// This key of a security requirement names no scheme. Only the first use of each name is a fault.
    UndefinedScheme(Node<'a>),
    /// The keys of two members that exclude each other.
    ExclusiveMembers {
        first: Node<'a>,
        second: Node<'a>,
    },
    /// The key of a member that means nothing where it is. The text names that place, such as "a header".
    MisplacedMember {
        key: Node<'a>,
        place: &'static str,
    },
    /// An object in another file lacks a member that this version of OpenAPI requires.
    MissingMember {
        object: Node<'a>,
        member: &'static str,
    },
    /// A value is not among those that its place allows.
    WrongValue {
        value: Node<'a>,
        allowed: &'static [&'static str],
    },
    BadHeaderName(Node<'a>),
    /// A server variable's `default` is not in its `enum`.
    UnlistedDefault(Node<'a>),
    RepeatedTag {
        later: Node<'a>,
        earlier: Node<'a>,
    },
}

/// The faults found so far, up to a limit.
#[derive(Default)]
pub(super) struct Faults<'a>(Vec<OpenApiFault<'a>>);

impl<'a> Faults<'a> {
    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_FAULTS
    }

    pub fn add(&mut self, fault: OpenApiFault<'a>) {
        if !self.is_full() {
            self.0.push(fault);
        }
    }
}

pub fn find(api: &OpenApi) -> Vec<OpenApiFault<'_>> {
    let mut faults = Faults::default();
    let mut parameters = ParameterChecker::new(api);
    parameters.check_paths(&mut faults);
    let mut checker = ObjectChecker {
        api,
        minor_version: api.minor_version(),
        parameters,
        undefined_schemes: HashSet::default(),
        faults,
    };
    checker.visit(api.root(), ObjectKind::Root);
    for (part, kind) in api.referenced_parts() {
        checker.visit(part, kind);
    }
    checker.faults.0
}

struct ObjectChecker<'a> {
    api: &'a OpenApi,
    minor_version: Option<u8>,
    parameters: ParameterChecker<'a>,
    undefined_schemes: HashSet<&'a str>,
    faults: Faults<'a>,
}

impl<'a> ObjectChecker<'a> {
    /// Whether the document is of OpenAPI 3.`minor` or later.
    fn is_since(&self, minor: u8) -> bool {
        self.minor_version.is_some_and(|own| own >= minor)
    }

    fn visit(&mut self, object: Node<'a>, kind: ObjectKind) {
        let is_reference = object.has("$ref") && !matches!(kind, ObjectKind::PathItem | ObjectKind::Schema);
        // Schemas are most of a document, and only OpenAPI 3.2 has a requirement for them here.
        let has_no_requirement = kind == ObjectKind::Schema && !self.is_since(2);
        if !object.is_object() || is_reference || has_no_requirement || self.faults.is_full() {
            return;
        }
        self.check(object, kind);
        kind.each_child(object, |child, child_kind| self.visit(child, child_kind));
    }

    fn check(&mut self, object: Node<'a>, kind: ObjectKind) {
        for (_, first, second) in EXCLUSIVE_MEMBERS.iter().filter(|(holder, ..)| *holder == kind) {
            self.check_exclusive(object, first, second);
        }
        match kind {
            ObjectKind::Root => {
                self.check_security(object);
                self.check_tags(object);
            }
            ObjectKind::Server if self.is_since(1) => self.check_server_variables(object),
            ObjectKind::PathItem => self.parameters.check_path_item(object, &mut self.faults),
            ObjectKind::Operation => {
                self.check_security(object);
                if self.minor_version == Some(0) {
                    self.require_in_other_file(object, "responses");
                }
            }
            ObjectKind::Parameter if self.is_since(0) => self.check_parameter(object),
            ObjectKind::Header => self.check_nothing_is_encoded(object, "a header"),
            ObjectKind::Response => {
                self.check_header_names(object);
                if matches!(self.minor_version, Some(0 | 1)) {
                    self.require_in_other_file(object, "description");
                }
            }
            ObjectKind::Encoding => self.check_header_names(object),
            ObjectKind::Schema => {
                if let Some(xml) = object.get("xml") {
                    self.check_exclusive(xml, "nodeType", "attribute");
                    self.check_exclusive(xml, "nodeType", "wrapped");
                }
            }
            _ => {}
        }
    }

    fn check_exclusive(&mut self, object: Node<'a>, first: &str, second: &str) {
        if let Some((first, second)) = object.key(first).zip(object.key(second)) {
            self.faults.add(OpenApiFault::ExclusiveMembers { first, second });
        }
    }

    /// The root's schema knows the version, and so requires these members in the root's own file.
    fn require_in_other_file(&mut self, object: Node<'a>, member: &'static str) {
        if !object.has(member) && !self.api.is_in_root_file(object) {
            self.faults.add(OpenApiFault::MissingMember { object, member });
        }
    }

    fn check_security(&mut self, holder: Node<'a>) {
        let schemes = self.api.security_schemes();
        for (name, _) in holder.list("security").flat_map(Node::members) {
            // From OpenAPI 3.2 on, a requirement may give the URI of a scheme.
            let may_be_uri = self.is_since(2) && name.text().contains(['/', '#', '.']);
            let is_defined = schemes.is_some_and(|schemes| schemes.has(name.text()) || schemes.has("$ref"));
            if !may_be_uri && !is_defined && self.undefined_schemes.insert(name.text()) {
                self.faults.add(OpenApiFault::UndefinedScheme(name));
            }
        }
    }

    fn check_tags(&mut self, root: Node<'a>) {
        let mut first_uses = HashMap::default();
        for name in root.list("tags").filter_map(|tag| tag.string("name")) {
            let earlier = *first_uses.entry(name.text()).or_insert(name);
            if earlier != name {
                self.faults.add(OpenApiFault::RepeatedTag { later: name, earlier });
            }
        }
    }

    fn check_server_variables(&mut self, server: Node<'a>) {
        for (_, variable) in server.map("variables") {
            let Some(default) = variable.string("default") else { continue };
            // An empty list is a fault of its own.
            let mut listed = variable.list("enum").peekable();
            if listed.peek().is_some() && listed.all(|value| value.text() != default.text()) {
                self.faults.add(OpenApiFault::UnlistedDefault(default));
            }
        }
    }

    fn check_parameter(&mut self, parameter: Node<'a>) {
        let Some(location) = parameter.string("in") else { return };
        let styles: &'static [&'static str] = match location.text() {
            "path" => &["simple", "label", "matrix"],
            "query" => &["form", "spaceDelimited", "pipeDelimited", "deepObject"],
            "header" => &["simple"],
            "cookie" if self.is_since(2) => &["form", "cookie"],
            "cookie" => &["form"],
            "querystring" => return self.check_query_string(parameter, location),
            _ => return,
        };
        if let Some(style) = parameter.string("style").filter(|style| !styles.contains(&style.text())) {
            self.faults.add(OpenApiFault::WrongValue { value: style, allowed: styles });
        }
        if location.text() == "header" {
            self.check_nothing_is_encoded(parameter, "a header");
            if let Some(name) = parameter.string("name") {
                self.check_header_name(name);
            }
        } else if parameter.str("style") == Some("cookie") && self.is_since(2) {
            self.check_nothing_is_encoded(parameter, "the `cookie` style");
        }
    }

    fn check_query_string(&mut self, parameter: Node<'a>, location: Node<'a>) {
        if !self.is_since(2) {
            let allowed = &["query", "header", "path", "cookie"];
            return self.faults.add(OpenApiFault::WrongValue { value: location, allowed });
        }
        for key in ["schema", "style", "explode", "allowReserved"].iter().filter_map(|name| parameter.key(name)) {
            self.faults.add(OpenApiFault::MisplacedMember { key, place: "a `querystring` parameter" });
        }
    }

    /// Generators write `allowReserved: false` everywhere, and it changes nothing, so only `true` is a fault.
    fn check_nothing_is_encoded(&mut self, object: Node<'a>, place: &'static str) {
        if self.is_since(1)
            && object.get("allowReserved").is_some_and(Node::is_true)
            && let Some(key) = object.key("allowReserved")
        {
            self.faults.add(OpenApiFault::MisplacedMember { key, place });
        }
    }

    fn check_header_names(&mut self, holder: Node<'a>) {
        for (name, _) in holder.map("headers") {
            self.check_header_name(name);
        }
    }

    /// Earlier versions do not restrict the name, and documents use it for whole families, as in `x-meta-{key}`.
    fn check_header_name(&mut self, name: Node<'a>) {
        if self.is_since(2) && reqwest::header::HeaderName::try_from(name.text()).is_err() {
            self.faults.add(OpenApiFault::BadHeaderName(name));
        }
    }
}
