//! What an edit is meant to do to a document's content, so that its result can be checked.

use serde_json::Value;

/// An effect on the value at a JSON Pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Intent {
    pub pointer: String,
    pub effect: Effect,
}

/// What happens to one value. A null counts as an empty object, as it does in a YAML file that holds only comments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Become(Value),
    /// The object gains a member that it did not have.
    AddMember {
        name: String,
        value: Value,
    },
    RenameMember {
        old: String,
        new: String,
    },
    /// The array gains a first item.
    Prepend(Value),
    /// The object's array of this name gains items at its end. It is added if the object lacks it.
    ExtendMember {
        name: String,
        items: Vec<Value>,
    },
}

impl Intent {
    /// Changes the content. Gives `None` if the value is not there, or cannot take the effect.
    pub fn carry_out(&self, content: &mut Value) -> Option<()> {
        let target = content.pointer_mut(&self.pointer)?;
        if target.is_null() {
            *target = Value::Object(Default::default());
        }
        match &self.effect {
            Effect::Become(value) => *target = value.clone(),
            Effect::AddMember { name, value } => add_member(target, name, value.clone())?,
            Effect::RenameMember { old, new } => {
                let value = target.as_object_mut()?.remove(old)?;
                add_member(target, new, value)?;
            }
            Effect::Prepend(item) => target.as_array_mut()?.insert(0, item.clone()),
            Effect::ExtendMember { name, items } => {
                let list = target.as_object_mut()?.entry(name).or_insert(Value::Array(Vec::new()));
                list.as_array_mut()?.extend_from_slice(items);
            }
        }
        Some(())
    }
}

fn add_member(object: &mut Value, name: &str, value: Value) -> Option<()> {
    match object.as_object_mut()?.insert(name.into(), value) {
        Some(_overwritten) => None,
        None => Some(()),
    }
}
