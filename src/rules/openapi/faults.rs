//! Words the broken requirements of OpenAPI that no schema states.

use crate::facts::openapi::faults::OpenApiFault;
use crate::rules::Sink;
use crate::site::artifact::openapi::Parameter;
use crate::text::{self, quote};

pub fn report(fault: &OpenApiFault, out: &mut Sink) {
    match *fault {
        OpenApiFault::UndeclaredVariable { operation, variable } => {
            let message =
                format!("{} has no parameter for its path variable {}", quote(&operation.route()), quote(variable));
            let help = "Add a parameter of that name, with `in: path` and `required: true`. Without one, agents cannot fill it in.";
            out.report(operation.method, message, help).key(variable);
        }
        OpenApiFault::StrayParameter { parameter, path, undeclared: Some(variable) } => {
            let message = format!(
                "the path parameter {} is not in {}, whose variable {} has no parameter",
                quote(parameter.name),
                quote(path),
                quote(variable)
            );
            out.report(parameter.listed, message, "Give the parameter and the variable the same name.");
        }
        OpenApiFault::StrayParameter { parameter, path, undeclared: None } => {
            let message = format!("the path parameter {} is not in {}", quote(parameter.name), quote(path));
            out.report(parameter.listed, message, "Add it to the path in braces, correct its `in`, or remove it.");
        }
        OpenApiFault::RepeatedVariable { path, variable } => {
            let message = format!("the variable {} appears twice in {}", quote(variable), quote(path.text()));
            out.report(path, message, "Give each variable its own name and parameter.").key(variable);
        }
        OpenApiFault::SameRoute { later, earlier } => {
            let message = format!("{} is the same request as {}", quote(&later.route()), quote(&earlier.route()));
            out.report(
                later.path,
                message,
                "Merge the two operations. The names of variables do not tell paths apart.",
            )
            .key(later.method.text())
            .related(earlier.path, "the other path");
        }
        OpenApiFault::RepeatedParameter { later, earlier } => {
            out.report(later.listed, format!("{} is listed twice", describe(later)), "Keep one of them.")
                .related(earlier.listed, "first listed here");
        }
        OpenApiFault::RivalParameters { later, earlier } => {
            let message = format!("an operation cannot have both {} and {}", describe(earlier), describe(later));
            let help = "Keep one. A `querystring` parameter is the whole query, and a `body` parameter the whole body.";
            out.report(later.listed, message, help).related(earlier.listed, "the other parameter");
        }
        OpenApiFault::UndefinedScheme(name) => {
            let message = format!(
                "the security scheme {} is not defined, so agents cannot tell what to send",
                quote(name.text())
            );
            let help = "Define it under `components.securitySchemes` (`securityDefinitions` in OpenAPI 2.0), or correct the name.";
            out.report(name, message, help);
        }
        OpenApiFault::ExclusiveMembers { first, second } => {
            let message = format!("{} is not allowed beside {}", quote(second.text()), quote(first.text()));
            out.report(second, message, "Keep one of them.").key(first.text()).related(first, "the other member");
        }
        OpenApiFault::MisplacedMember { key, place } => {
            out.report(key, format!("{} does not apply to {place}", quote(key.text())), "Remove it.");
        }
        OpenApiFault::MissingMember { object, member } => {
            let message =
                format!("this object lacks the member {}, which its version of OpenAPI requires", quote(member));
            out.report(object, message, format!("Add {}.", quote(member))).key(member);
        }
        OpenApiFault::WrongValue { value, allowed } => {
            let member = quote(value.own_key().map_or("", |key| key.text()));
            let allowed = text::list(allowed.iter().map(|name| quote(name)), "or");
            let message = format!("the {member} of this parameter must be {allowed}, not {}", quote(value.text()));
            out.report(value, message, "Use one of those values.");
        }
        OpenApiFault::BadHeaderName(name) => {
            let message = format!("{} cannot be the name of an HTTP header", quote(name.text()));
            out.report(name, message, "Name it with letters, digits and hyphens.");
        }
        OpenApiFault::UnlistedDefault(default) => {
            let message = format!("the server variable's default, {}, is not in its `enum`", quote(default.text()));
            out.report(default, message, "Add it to `enum`, or choose one of the values there.");
        }
        OpenApiFault::RepeatedTag { later, earlier } => {
            out.report(later, format!("the tag {} is listed twice", quote(later.text())), "Keep one of them.")
                .related(earlier, "first listed here");
        }
    }
}

fn describe(parameter: Parameter) -> String {
    format!("the {} parameter {}", quote(parameter.location), quote(parameter.name))
}
