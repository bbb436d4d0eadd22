//! Whether the parameters of each operation agree with each other, and with its path.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::faults::{Faults, OpenApiFault};
use crate::document::Node;
use crate::site::artifact::openapi::{OpenApi, Operation, Parameter};

/// The pairs of locations that describe the same part of a request, so that an operation cannot have both.
const RIVAL_LOCATIONS: [(&str, &str); 4] =
    [("querystring", "querystring"), ("querystring", "query"), ("body", "body"), ("body", "formData")];

/// What the checks need to know of one `parameters` list.
#[derive(Default)]
struct ParameterList<'a> {
    in_path: Vec<Parameter<'a>>,
    path_names: HashSet<&'a str>,
    /// The first parameter in each location that has a rival.
    contenders: Vec<Parameter<'a>>,
    has_unread: bool,
}

/// Checks parameters. Any number of paths may share a list, so each list is read once.
pub(super) struct ParameterChecker<'a> {
    api: &'a OpenApi,
    lists: HashMap<(usize, u32), Rc<ParameterList<'a>>>,
    /// The stray parameters that are among the faults already.
    reported: HashSet<(usize, u32)>,
}

impl<'a> ParameterChecker<'a> {
    pub fn new(api: &'a OpenApi) -> Self {
        Self { api, lists: HashMap::default(), reported: HashSet::default() }
    }

    /// Checks each path template against its operations.
    pub fn check_paths(&mut self, faults: &mut Faults<'a>) {
        let mut routes: HashMap<String, HashMap<&str, Operation>> = HashMap::default();
        for (path, item) in self.api.paths() {
            if faults.is_full() {
                return;
            }
            let operations: Vec<Operation> = self.api.operations_of(path, item).collect();
            self.check_template(path, &operations, faults);
            // OpenAPI 2.0 has no such requirement. Operations with different methods can still be told apart.
            if self.api.is_swagger() || !path.text().contains('{') {
                continue;
            }
            let by_method = routes.entry(without_variable_names(path.text())).or_default();
            for later in operations {
                if let Some(earlier) = by_method.insert(later.method.text(), later) {
                    faults.add(OpenApiFault::SameRoute { later, earlier });
                }
            }
        }
    }

    /// Checks the lists of a path item and of its operations, wherever the item is.
    pub fn check_path_item(&mut self, item: Node<'a>, faults: &mut Faults<'a>) {
        let shared = self.list(item.get("parameters"), faults);
        for operation in self.api.operations_of(item, item) {
            let own = self.list(operation.node.get("parameters"), faults);
            for &later in &own.contenders {
                let is_rival = |earlier: &&Parameter| earlier.key() != later.key() && are_rivals(earlier, &later);
                if let Some(&earlier) = shared.contenders.iter().find(is_rival) {
                    faults.add(OpenApiFault::RivalParameters { later, earlier });
                }
            }
        }
    }

    fn check_template(&mut self, path: Node<'a>, operations: &[Operation<'a>], faults: &mut Faults<'a>) {
        let Some(first) = operations.first() else { return };
        let shared = self.list(first.of_path_item("parameters"), faults);
        let mut names = HashSet::default();
        let mut left_to_operations = Vec::new();
        for variable in variables(path.text()) {
            if !names.insert(bare_name(variable)) {
                // Only OpenAPI 3.2 forbids it.
                if self.api.minor_version() >= Some(2) {
                    faults.add(OpenApiFault::RepeatedVariable { path, variable });
                }
            } else if !shared.declares(variable) {
                left_to_operations.push(variable);
            }
        }
        let shared_strays = shared.strays(&names);
        for &operation in operations {
            if faults.is_full() {
                return;
            }
            let own = self.list(operation.node.get("parameters"), faults);
            let may_have_more = shared.has_unread || own.has_unread;
            let mut undeclared = left_to_operations.iter().copied().filter(|variable| !own.declares(variable));
            // A parameter and a variable that both lack a partner are one misspelling, and so one fault.
            for &parameter in shared_strays.iter().chain(&own.strays(&names)) {
                let undeclared = if may_have_more { None } else { undeclared.next() };
                if self.reported.insert(parameter.listed.identity()) {
                    faults.add(OpenApiFault::StrayParameter { parameter, path: path.text(), undeclared });
                }
            }
            if !may_have_more {
                undeclared.for_each(|variable| faults.add(OpenApiFault::UndeclaredVariable { operation, variable }));
            }
        }
    }

    /// Reads a list, and adds the faults within it the first time.
    fn list(&mut self, list: Option<Node<'a>>, faults: &mut Faults<'a>) -> Rc<ParameterList<'a>> {
        let Some(list) = list else { return Rc::default() };
        let api = self.api;
        self.lists.entry(list.identity()).or_insert_with(|| Rc::new(ParameterList::read(api, list, faults))).clone()
    }
}

impl<'a> ParameterList<'a> {
    fn read(api: &'a OpenApi, list: Node<'a>, faults: &mut Faults<'a>) -> Self {
        let mut read = Self::default();
        let mut first_uses = HashMap::default();
        for parameter in api.parameters_in(list) {
            let Ok(later) = parameter else {
                read.has_unread = true;
                continue;
            };
            if let Some(earlier) = first_uses.insert((later.location, later.name), later) {
                faults.add(OpenApiFault::RepeatedParameter { later, earlier });
            } else if later.location == "path" {
                read.in_path.push(later);
                read.path_names.insert(bare_name(later.name));
            } else if let Some(&earlier) = read.contenders.iter().find(|earlier| are_rivals(earlier, &later)) {
                faults.add(OpenApiFault::RivalParameters { later, earlier });
            } else if has_rivals(later.location) && read.contenders.iter().all(|other| other.location != later.location)
            {
                read.contenders.push(later);
            }
        }
        read
    }

    fn declares(&self, variable: &str) -> bool {
        self.path_names.contains(bare_name(variable))
    }

    /// Its path parameters that are not among these variables.
    fn strays(&self, variables: &HashSet<&str>) -> Vec<Parameter<'a>> {
        self.in_path.iter().copied().filter(|parameter| !variables.contains(bare_name(parameter.name))).collect()
    }
}

fn has_rivals(location: &str) -> bool {
    RIVAL_LOCATIONS.iter().any(|&(one, other)| location == one || location == other)
}

fn are_rivals(one: &Parameter, other: &Parameter) -> bool {
    RIVAL_LOCATIONS.contains(&(one.location, other.location))
        || RIVAL_LOCATIONS.contains(&(other.location, one.location))
}

fn variables(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// Gateways mark a variable that may hold slashes, as in `{proxy+}` or `{+name}`, and name its parameter either way.
fn bare_name(variable: &str) -> &str {
    variable.trim_matches(['+', '*'])
}

fn without_variable_names(path: &str) -> String {
    path.split(['{', '}']).step_by(2).collect::<Vec<_>>().join("{}")
}
