//! Adds or removes one entry in the text of an agent's settings, and keeps its other entries, comments and layout.
//! An error says what is wrong with the text.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::entries::{EntryKind, SettingsEntry, is_own_hook};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// An entry that is there already stays as the user has it.
pub fn with(text: &str, entry: &SettingsEntry) -> Result<String, String> {
    let [outer, inner] = entry.keys;
    let misshapen = |key: &str| format!("`{key}` does not have the usual form");
    match entry.kind {
        EntryKind::TomlServer => in_toml(text, |document| {
            let mut parent = Table::new();
            parent.set_implicit(true);
            let servers = document.entry(outer).or_insert(parent.into()).as_table_like_mut();
            let own: DocumentMut =
                toml::to_string(&entry.value).unwrap_or_default().parse().unwrap_or_default();
            let servers = servers.ok_or_else(|| misshapen(outer))?;
            if !servers.contains_key(inner) {
                servers.insert(
                    inner,
                    Item::Table(own.iter().map(|(key, value)| (key, value.clone())).collect()),
                );
            }
            Ok(())
        }),
        EntryKind::Server | EntryKind::Hook => in_json(text, |root| {
            let top = root.object_value_or_create().ok_or("it is not a JSON object")?;
            let parent = top.object_value_or_create(outer).ok_or_else(|| misshapen(outer))?;
            if let EntryKind::Hook = entry.kind {
                let groups = parent.array_value_or_create(inner).ok_or_else(|| misshapen(inner))?;
                if groups.elements().iter().all(|group| own_hooks(group).is_empty()) {
                    groups.append(input(&entry.value));
                }
            } else if parent.get(inner).is_none() {
                parent.append(inner, input(&entry.value));
            }
            Ok(())
        }),
    }
}

/// What held nothing but the entry goes with it.
pub fn without(text: &str, entry: &SettingsEntry) -> Result<String, String> {
    let [outer, inner] = entry.keys;
    match entry.kind {
        EntryKind::TomlServer => in_toml(text, |document| {
            let servers = document.get_mut(outer).and_then(Item::as_table_like_mut);
            servers.map(|servers| servers.remove(inner));
            Ok(())
        }),
        EntryKind::Server | EntryKind::Hook => in_json(text, |root| {
            let holder = root.object_value().and_then(|top| top.get(outer));
            let parent = holder.as_ref().and_then(|holder| holder.object_value());
            let Some((parent, own)) = parent.and_then(|parent| Some((parent.clone(), parent.get(inner)?)))
            else {
                return Ok(());
            };
            if matches!(entry.kind, EntryKind::Server)
                || own.array_value().is_some_and(|it| remove_own_hooks(&it))
            {
                own.remove();
                if let Some(holder) = holder.filter(|_| parent.properties().is_empty()) {
                    holder.remove();
                }
            }
            Ok(())
        }),
    }
}

/// Whether the text holds no setting and no comment.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || ['{', '}', BYTE_ORDER_MARK].contains(&c))
}

/// Returns whether those were all that `groups` held.
fn remove_own_hooks(groups: &CstArray) -> bool {
    let count = groups.elements().len();
    for group in groups.elements() {
        let own = own_hooks(&group);
        if !own.is_empty() && own.len() == hooks(&group).len() {
            group.remove();
        } else {
            own.into_iter().for_each(CstNode::remove);
        }
    }
    count > 0 && groups.elements().is_empty()
}

fn hooks(group: &CstNode) -> Vec<CstNode> {
    group
        .as_object()
        .and_then(|group| group.array_value("hooks"))
        .map(|all| all.elements())
        .unwrap_or_default()
}

fn own_hooks(group: &CstNode) -> Vec<CstNode> {
    hooks(group)
        .into_iter()
        .filter(|hook| hook.to_serde_value().is_some_and(|hook| is_own_hook(&hook)))
        .collect()
}

fn in_json(text: &str, edit: impl FnOnce(&CstRootNode) -> Result<(), String>) -> Result<String, String> {
    let (mark, body) = split_mark(text);
    let root = CstRootNode::parse(body, &ParseOptions::default()).map_err(|error| error.to_string())?;
    edit(&root)?;
    Ok(format!("{mark}{root}"))
}

fn in_toml(text: &str, edit: impl FnOnce(&mut DocumentMut) -> Result<(), String>) -> Result<String, String> {
    let (mark, body) = split_mark(text);
    // The whole error would quote a line, which may hold a key.
    let mut document: DocumentMut =
        body.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    let before = document.to_string();
    edit(&mut document)?;
    Ok(match document.to_string() {
        after if after == before => text.into(),
        after if body.contains("\r\n") => {
            format!("{mark}{}", after.replace("\r\n", "\n").replace('\n', "\r\n"))
        }
        after => format!("{mark}{after}"),
    })
}

fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => (*switch).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
