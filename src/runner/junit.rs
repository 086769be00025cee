//! JUnit XML, in its many dialects.

use roxmltree::{Document, Node};

use super::job::Ran;
use super::results::TestState;
use super::tally::{ReportState, Tally};
use crate::limits::REPORT_DEPTH;
use crate::text;

/// Where tools that rdebate does not know tend to write their reports.
pub const USUAL_PLACES: [&str; 4] = [
    "**/test-reports/**/*.xml",
    "**/reports/*.xml",
    "**/*junit*.xml",
    "**/{report,results,test-results,test-report,test_results,test_detail,TEST-*}.xml",
];

/// Adds the tests in a run's reports to its tally.
pub fn read(ran: &mut Ran) {
    read_with(ran, add_case);
}

/// The same, for a dialect whose cases `add` reads.
pub fn read_with(ran: &mut Ran, add: impl Fn(Node, &mut Tally)) {
    ran.reports.sort();
    for (_, xml) in ran.reports.iter().filter(|(path, _)| path.ends_with(".xml")) {
        parse(&text::decode(xml), &mut ran.tally, &add);
    }
}

pub fn parse(xml: &str, tally: &mut Tally, add: impl Fn(Node, &mut Tally)) {
    if !xml.contains("<testsuite") {
        return;
    }
    // Writers copy a test's control characters into the report, where XML forbids them.
    let xml: String = xml.trim_start().chars().filter(|c| *c >= ' ' || matches!(c, '\n' | '\t')).collect();
    let Some(Ok(document)) = is_shallow(&xml).then(|| Document::parse(&xml)) else {
        return tally.saw(ReportState::Cut);
    };
    tally.saw(ReportState::Whole);
    document.descendants().filter(|node| node.has_tag_name("testcase")).for_each(|case| add(case, tally));
}

/// A test is named `class#title`.
pub fn add_case(case: Node, tally: &mut Tally) {
    let fault = fault(case);
    let title = case.attribute("name").unwrap_or_default();
    let suite = case.parent_element().and_then(|suite| suite.attribute("name"));
    let class = case.attribute("classname").or(suite).unwrap_or_default();
    let is_class = matches!(title, "" | "classMethod" | "initializationError") || title == class;
    let message = fault.map(account).unwrap_or_default();
    match fault {
        // pytest names a module that it could not import, and leaves the class empty.
        Some(fault) if fault.attribute("message") == Some("collection failure") => {
            tally.set(format!("{class}.{title}").trim_matches('.'), TestState::Unloadable, &message);
        }
        Some(fault) if is_class && (title != class || fault.has_tag_name("error")) => {
            tally.set(class, TestState::Unloadable, &message);
        }
        _ => {
            let state = if is_skipped(case) { TestState::Skipped } else { TestState::Passed };
            let name = if class.is_empty() || is_class { title.into() } else { format!("{class}#{title}") };
            tally.add(&name, if fault.is_some() { TestState::Failed } else { state }, &message);
        }
    }
}

pub fn fault<'a, 'x>(case: Node<'a, 'x>) -> Option<Node<'a, 'x>> {
    case.children().find(|child| child.has_tag_name("failure") || child.has_tag_name("error"))
}

pub fn is_skipped(case: Node) -> bool {
    case.children().any(|child| child.has_tag_name("skipped"))
        || matches!(case.attribute("status"), Some("notrun" | "disabled" | "skipped"))
}

pub fn account(fault: Node) -> String {
    let text = fault.text().map(str::trim).filter(|text| !text.is_empty());
    text.or(fault.attribute("message")).unwrap_or_default().to_owned()
}

fn is_shallow(xml: &str) -> bool {
    let mut rest = xml;
    let mut depth = 0_usize;
    while let Some((_, tag)) = rest.split_once('<') {
        let ends = [("![CDATA[", "]]>"), ("!--", "-->"), ("?", "?>")];
        if let Some((_, end)) = ends.iter().find(|(start, _)| tag.starts_with(start)) {
            rest = tag.split_once(end).map_or("", |(_, after)| after);
            continue;
        }
        let mut quote = None;
        let end = tag.find(|c| {
            quote = if quote == Some(c) { None } else { quote.or(matches!(c, '"' | '\'').then_some(c)) };
            c == '>' && quote.is_none()
        });
        let (inner, after) = tag.split_at(end.unwrap_or(tag.len()));
        depth = if inner.starts_with('/') {
            depth.saturating_sub(1)
        } else {
            depth + usize::from(!inner.ends_with('/'))
        };
        if depth > REPORT_DEPTH {
            return false;
        }
        rest = after;
    }
    true
}
